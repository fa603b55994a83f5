import pytest
from django.apps import apps
from django.db import connection

from agents.actions import post_message
from agents.deleting import actions as deleting
from agents.events.following import follow_session
from agents.models import Session
from approvals.models import Spend
from signoff.audit.models import Entry
from signoff.errors import NotFound
from tests.attachments.samples import attach
from tests.rig.scripts import by_prompt, job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, calls, say
from tests.sessions.test_lists import patch, share
from tests.web.reading import read


def delete(chat):
    assert chat.world.request("DELETE", chat.path).status_code == 204


def tables_that_hold(*texts):
    def holds(table):
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {table}")
            content = str(cursor.fetchall()).replace("-", "")
        return any(text.replace("-", "") in content for text in texts)

    return set(filter(holds, {model._meta.db_table for model in apps.get_models()}))


@pytest.mark.both_databases
def test_a_session_at_work_is_stopped_and_leaves_only_its_records(world, signed_in):
    with_subagents(world, tools={"refund": {"parallel": True}})
    stream, tool = Hold(), Hold()
    world.server.tool("notify", drop=True)
    world.server.tool("lookup", hold=tool)
    everything = calls(
        job("dig", background=True),
        ("notify", {}),
        ("lookup", {}),
        ("refund", {"amount": 1}),
        ("refund", {"amount": 2}),
    )
    by_prompt(
        world, confidential=[everything], dig=[say("Digging", hold=stream)], hi=[say("Hi.")] * 2
    )
    kept, chat = world.chat(), world.chat()
    own, common = attach(world, "confidential.png"), attach(world)
    kept.ask("hi")
    kept.ask("hi", attachments=[common])
    chat.send("confidential")
    [unknown], [approved, waiting] = chat.pending("unknowns"), chat.pending(count=2)
    world.decide(approved, allow_again={"lasting": "session"})
    wait_for(lambda: stream.reached.is_set() and tool.reached.is_set())
    chat.send("confidential steer", attachments=[own, common])
    chat.send("confidential later", mode="queue")
    share(chat, world.cast.teammate)
    patch(chat, pinned=True)
    spent = Spend.objects.get(account="team").tokens
    follower = follow_session(Session.objects.get(id=chat.id).id, 0)
    world.kernel.call(_next(follower))

    delete(chat)

    wait_for(lambda: stream.dropped.is_set() and tool.dropped.is_set())
    wait_for(lambda: not world.kernel.service._holders)
    with pytest.raises(NotFound):
        world.kernel.call(_rest(follower))
    assert tables_that_hold(chat.id) == {"audit_entry"}
    assert tables_that_hold("confidential") == set()
    assert world.get(f"attachments/{common}")["image"]
    assert [session["id"] for session in world.all("sessions")] == [kept.id]
    assert world.all("unknowns") == world.all("approvals") == world.all("grants") == []
    assert Spend.objects.get(account="team").tokens > spent  # The dropped stream is counted too.
    receipt = world.get(f"calls/{waiting['call']}/receipt")
    assert (receipt["approval_status"], receipt["arguments"]) == ("cancelled", {"amount": 2})
    admin = signed_in(world.cast.admin)
    assert "Unknown" in read(admin, f"/receipts/{unknown['call']}").text
    assert "owner deleted their session with support, in which 1 unk" in read(admin, "/audit").text
    assert unknown["call"] in Entry.objects.get(type="session.deleted").content
    assert {"amount": 2} not in [effect.arguments for effect in world.server.effects]
    world.forget_deleted()


async def _next(events):
    return await anext(events)


async def _rest(events):
    return [event async for event in events]


def test_a_message_that_races_the_deletion_is_stopped_or_refused(world, monkeypatch):
    world.kernel.crash()
    chat, opened = world.chat(), []
    session, open_change = Session.objects.get(), deleting.open_change

    def with_a_message_between(session_id, name):
        opened.append(name)
        if len(opened) == 2:
            chat.send()
        return open_change(session_id, name)

    monkeypatch.setattr(deleting, "open_change", with_a_message_between)

    delete(chat)

    world.forget_deleted()
    assert opened == ["cancel_turn", "delete_session"] * 2
    with pytest.raises(NotFound):
        post_message(world.cast.owner, session, "Too late.")
    assert world.request("DELETE", chat.path).status_code == 404
