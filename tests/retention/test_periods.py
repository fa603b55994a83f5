from datetime import timedelta
from itertools import pairwise

import pytest
from django.contrib.sessions.models import Session as SignIn
from django.utils import timezone

from agents.attachments.models import Attachment
from agents.deleting import actions as deleting
from agents.deleting import shredding
from agents.models import Message, Session
from agents.sending.models import Sending
from approvals.models import Grant, Spend
from approvals.retention import expiring
from approvals.retention.pruning import prune
from signoff.accounts import invitations
from signoff.accounts.models import Invitation
from signoff.audit.models import Entry
from tests.attachments.samples import attach
from tests.audit.reading import check, export
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.scripted import Hold, call, say
from tests.sessions.test_deleting import tables_that_hold
from tests.web.reading import read

REFUND = call("refund", {"amount": 1})


def ago(**length):
    return timezone.now() - timedelta(**length)


def keep(world, name, length):
    path = f"settings/retention/{name}"
    return world.request("PUT", path, {"keep_for": length}, world.cast.admin)


def work_off(chore):
    while chore():
        pass


def days_pass(monkeypatch, days):
    then = timezone.now() + timedelta(days=days)
    monkeypatch.setattr(timezone, "now", lambda: then)


def left(*chats):
    return [Session.objects.filter(id=chat.id).exists() for chat in chats]


@pytest.mark.both_databases
def test_idle_sessions_go_as_previewed_and_busy_ones_stay(world, signed_in, monkeypatch):
    with_subagents(world)
    world.server.tool("notify", drop=True)
    by_prompt(
        world,
        hi=[say("Hi.")],
        refund=[REFUND],
        doubt=[call("notify", {}), say("Unsure.")],
        start=[delegate("dig", background=True), say("Started.")],
        dig=[say("Digging", hold=Hold())],
    )
    old, older, recent, waiting, tasked, unsure = (world.chat() for _ in range(6))
    old.ask("hi"), tasked.ask("start"), unsure.ask("doubt"), waiting.send("refund")
    waiting.waiting()
    Session.objects.update(updated_at=ago(days=31))
    Session.objects.filter(id=recent.id).update(updated_at=ago(days=25))
    admin, query = world.cast.admin, "preview?name=sessions&keep_for=30 days"
    assert not expiring.delete_due_sessions()
    assert world.get(f"{recent.path}/retention") == {"deletes_at": None, "reason": None}

    assert world.get(f"retention/{query}", admin) == {"total": 6, "now": 2, "within_a_week": 1}
    assert "2 of 6 sessions" in read(signed_in(admin), f"/settings/retention/{query}").text
    assert world.request("GET", f"retention/{query}").status_code == 403
    assert "at least 1 day" in keep(world, "sessions", "30").text
    assert "deletes 2 of 6 sessions" in keep(world, "sessions", "30 days").text
    monkeypatch.setattr(expiring, "SESSIONS_AT_ONCE", 1)
    assert expiring.delete_due_sessions()
    assert sum(left(old, older)) == 1
    work_off(expiring.delete_due_sessions)

    assert left(old, older, recent, waiting, tasked, unsure) == [False] * 2 + [True] * 4
    goes_at = Session.objects.get(id=recent.id).updated_at + timedelta(days=30)
    assert world.get(f"{recent.path}/retention")["deletes_at"] == goes_at.isoformat()
    page = read(signed_in(world.cast.owner), f"/{recent.path}")
    assert f"Kept until {goes_at.day} {goes_at:%b}" in page.text
    assert "is gone: it had been idle" in read(signed_in(admin), "/audit").text
    world.forget_deleted()


@pytest.mark.both_databases
def test_a_message_that_beats_the_chore_keeps_its_session(world, monkeypatch):
    world.kernel.crash()
    chat, open_change = world.chat(), expiring.open_change
    Session.objects.update(expires_at=ago(hours=1), updated_at=ago(hours=2))

    def just_after_a_message(*args, **kwargs):
        chat.send()
        return open_change(*args, **kwargs)

    monkeypatch.setattr(expiring, "open_change", just_after_a_message)
    expiring.delete_due_sessions()

    assert chat.turn()["status"] == "running"


def test_a_short_lived_session_outlasts_its_approval_by_an_hour(world):
    by_prompt(world, refund=[REFUND, say("Done.")])
    done, waiting, later = world.chat(), world.chat(), world.chat()
    waiting.send("refund")
    waiting.waiting()
    Session.objects.update(expires_at=ago(hours=2), updated_at=ago(hours=3))
    Session.objects.filter(id=later.id).update(expires_at=ago(hours=-1))

    expiring.delete_due_sessions()
    world.decide(waiting.pending()[0])
    waiting.ended()
    expiring.delete_due_sessions()
    assert left(done, waiting, later) == [False, True, True]

    Session.objects.filter(id=waiting.id).update(updated_at=ago(minutes=61))
    expiring.delete_due_sessions()
    assert left(waiting, later) == [False, True]
    world.forget_deleted()


@pytest.mark.both_databases
def test_a_long_session_vanishes_at_once_and_goes_in_batches(world, monkeypatch):
    with_subagents(world)
    by_prompt(world, secret=[delegate("dig"), say("Done.")] * 3, dig=[say("Dug.")])
    chat = world.chat()
    chat.ask("secret"), chat.ask(attachments=[attach(world, "secret.png")]), chat.ask()
    monkeypatch.setattr(shredding, "BATCH_ROWS", 2)
    monkeypatch.setattr(deleting, "repeat_for", lambda *_: None)  # The process dies.

    assert world.request("DELETE", chat.path).status_code == 204

    paths = (chat.path, f"turns/{chat.last_turn}", f"{chat.path}/events")
    assert {world.request("GET", path).status_code for path in paths} == {404}
    assert world.all("sessions") == []
    counts = [Message.objects.count()]
    while shredding.shred_deleted():
        counts.append(Message.objects.count())
    assert counts[0] == 15
    assert max(before - after for before, after in pairwise(counts)) <= 2
    assert (tables_that_hold(chat.id), tables_that_hold("secret")) == ({"audit_entry"}, set())
    world.forget_deleted()


@pytest.mark.both_databases
def test_old_audit_entries_are_erased_and_the_trail_and_receipts_say_so(
    world, signed_in, monkeypatch
):
    world.server.script(REFUND, say("Done."))
    chat, admin = world.chat(), world.cast.admin
    chat.send()
    [approval] = chat.pending()
    world.decide(approval)
    chat.ended()
    world.kernel.crash()
    assert "at least 30 days" in keep(world, "audit", "7 days").text
    assert keep(world, "audit", "30 days").status_code == 201
    entries = Entry.objects.filter(team_id=admin.team_id)
    with monkeypatch.context() as clock:
        days_pass(clock, 29)
        assert not expiring.erase_old_entries()
        days_pass(clock, 3)
        work_off(expiring.erase_old_entries)

    assert set(entries.exclude(content=None).values_list("type", flat=True)) == {"audit.erased"}
    assert check(export(world.cast.team)).erased == entries.count() - 1
    assert not Entry.objects.filter(team_id=world.cast.outsider.team_id, content=None).exists()
    receipt = world.get(f"calls/{approval['call']}/receipt", admin)
    [erasure] = receipt["erasures"]
    assert (receipt["arguments"], erasure["reason"]) == (None, "retention")
    assert erasure["entries"] == [link["seq"] for link in receipt["entries"]]
    page = read(signed_in(admin), f"/receipts/{approval['call']}")
    assert "at the end of the team's retention period" in page.text


@pytest.mark.both_databases
def test_rows_that_have_outlived_their_use_are_pruned(world, signed_in, monkeypatch):
    by_prompt(world, once=[REFUND, say("Done.")], wait=[call("refund", {"amount": 2})])
    ended, waiting = world.chat(), world.chat()
    unsent = attach(world)
    headers = {"Idempotency-Key": "once"}
    world.client().post(f"/api/v1/{ended.path}/messages", {"text": "once"}, headers=headers)
    world.decide(ended.pending()[0], allow_again={"lasting": "7d"})
    ended.event("turn.ended")
    waiting.send("wait")
    waiting.waiting()
    world.kernel.crash()
    signed_in(world.cast.owner)
    invitations.invite(world.cast.admin, site_url="http://testserver/")
    Attachment.objects.create(team=world.cast.team, owner=world.cast.owner.user, size=1)
    tables = (SignIn, Invitation, Attachment, Sending, Grant, Spend)

    def counts_after(days):
        with monkeypatch.context() as clock:
            days_pass(clock, days)
            work_off(prune)
        return [table.objects.count() for table in tables]

    assert counts_after(0) == [1, 1, 2, 1, 1, 5]
    assert counts_after(40) == [0, 0, 1, 0, 0, 4]
    assert not Attachment.objects.filter(id=unsent).exists()
    assert Spend.objects.get(account__startswith="turn:").account == f"turn:{waiting.last_turn}"
