from dataclasses import replace
from uuid import UUID

import pytest
from django.db import connection
from django.urls import reverse

from agents.attachments.models import Attachment
from agents.checkpoints.planning import plan_restoring
from agents.forking import actions
from agents.kernel.change import open_change
from agents.kernel.session_updates import note_untrusted
from agents.models import Session, Turn
from approvals.retention import erasing
from signoff.audit.models import Entry
from tests.attachments.samples import picture, upload
from tests.planning.plans import is_planning, plan_of, switch, try_a_change, under_review
from tests.rewinding.going_back import have, rewind
from tests.rig.scripts import by_prompt, delegate, job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, fail, say
from tests.sharing.company import share, speak, unshare
from tests.web.reading import HTMX, Html, post, read

SHELL = {"tools": ["shell", "notify"]}
QUESTION = {"title": "T", "question": "Q?"}


def texts(chat):
    return [message["text"] for message in chat.list("messages")]


def talk(chat, *words):
    chat.world.server.script(*(say(word.upper()) for word in words))
    return [chat.ask(word)["id"] for word in words]


def delete(chat):
    assert chat.world.request("DELETE", chat.path).status_code == 204
    chat.world.forget_deleted()


def test_a_fork_goes_on_from_the_same_prompt_and_takes_no_authority(world, signed_in):
    with_subagents(world, rules=[{"name": "writes", "tool": "write_file", "effect": "allow"}])
    refund = ("refund", {"amount": 1})
    notes = ("update_scratchpad", {"key": "k", "value": "v"})
    write = ("write_file", {"path": "a", "content": "a"})
    script = [calls(notes, write, job("dig"), refund), say("Paid.")]
    script += [calls(("update_scratchpad", {"key": "k", "value": "later"}), ("ask_user", QUESTION))]
    by_prompt(world, root=script, dig=[say("Dug.")])
    chat = world.chat(title="Refunds")
    chat.send("root")
    world.decide(chat.pending()[0], allow_again={})
    first = chat.ended()
    chat.send("More.")
    chat.waiting()
    prompt = world.server.requests[-1].messages
    with open_change(UUID(chat.id), "update_session") as change:
        note_untrusted(change, "web")
    entries, seq = Entry.objects.count(), world.get(chat.path)["last_seq"]

    fork = chat.fork()

    shown, snapshot = world.get(fork.path), fork.snapshot()
    assert (
        shown | {"title": "Refunds (fork)", "forked_from": chat.id, "untrusted": ["web"]} == shown
    )
    assert (snapshot["scratchpad"], snapshot["approvals"], snapshot["questions"]) == (
        {"k": "v"},
        [],
        [],
    )
    [turn] = snapshot["turns"]
    assert (turn["copy_of"], turn["usage"]["input_tokens"]) == (first["id"], 0)
    assert [entry.type for entry in Entry.objects.order_by("seq")[entries:]] == ["session.forked"]
    assert world.get(chat.path)["last_seq"] == seq
    assert world.request("GET", f"calls/{snapshot['calls'][-1]['id']}/receipt").status_code == 404
    plans = plan_restoring(world.cast.owner, Turn.objects.get(id=turn["id"]))
    assert [(plan.path, plan.verdict) for plan in plans] == [("a", "delete")]
    page = read(signed_in(world.cast.owner), f"/{fork.path}")
    assert "owner approved refund in the original session" in page.text
    assert f"/{chat.path}" in page.values("href")
    dialog = signed_in(world.cast.owner).get(
        reverse("rewind_turn", args=[turn["id"]]), headers=HTMX
    )
    assert "they change for the original session too" in dialog.text

    script[2] = calls(refund)
    fork.send("More.")
    fork.pending()
    assert world.server.requests[-1].messages == prompt
    assert len(world.server.effects) == 1
    world.request("PATCH", chat.path, {"profile": "read-only"})
    assert world.get(chat.fork().path)["profile"] == "read-only"


@pytest.mark.both_databases
def test_it_starts_from_any_turn_across_a_rewind_and_a_compaction(world):
    chat = world.chat()
    one, wrong = talk(chat, "one", "wrong")
    rewind(chat, wrong)
    two, three = talk(chat, "two", "three " * 500)
    world.server.script(say("The gist."))
    world.post(f"{chat.path}/compact", status=202)
    assert chat.event("compaction.ended")["data"]["status"] == "done"
    [four] = talk(chat, "four")
    prompt = world.server.requests[-1].messages

    assert texts(chat.fork(before_turn=one)) == []
    early = chat.fork(after_turn=two)
    assert (texts(early), early.list("summaries")) == (["one", "ONE", "two", "TWO"], [])
    late = chat.fork(before_turn=four)
    talk(late, "four")
    assert world.server.requests[-1].messages == prompt
    assert "The gist." in prompt[0][1]

    copies = {turn["copy_of"]: turn["id"] for turn in late.list("turns")}
    rewind(late, copies[three])
    talk(late, "again")
    sent = [text for _, text in world.server.requests[-1].messages]
    assert sent == ["one", "ONE", "two", "TWO", "again"]
    assert world.post(f"{chat.path}/fork", {"before_turn": wrong}, status=409)
    assert world.post(f"{late.path}/fork", {"before_turn": two}, status=404)


def test_a_call_in_doubt_is_not_repeated_unasked_even_if_the_fork_leaves_it_out(world):
    world.server.tool("notify", drop=True)
    world.server.script(call("notify", {}), fail(400))
    chat = world.chat()
    turn = chat.ask()
    whole = chat.fork()
    assert whole.statuses() == ["unknown"]
    assert len(world.all("unknowns")) == 1
    assert world.post(f"turns/{whole.list('turns')[0]['id']}/retry", status=409)

    fork = chat.fork(before_turn=turn["id"]).fork()
    world.server.script(call("notify", {}), say("Done."))
    fork.send()
    [approval] = fork.pending()
    assert approval["after_unknown"] == chat.list("calls")[0]["id"]
    assert "1 to notify" in str(world.server.requests[-1].body)
    delete(chat)
    assert fork.pending() == [approval]
    world.decide(approval, "reject")
    assert fork.ended()["output"] == "Done."


def test_what_the_origin_rewound_is_still_told_after_a_line_or_a_rewind_in_the_fork(world):
    def expect_guard(fork):
        world.server.script(call("notify", {}))
        turn = fork.send()["turn"]
        assert fork.pending()[0]["after_unknown"] == chat.list("calls")[0]["id"]
        assert "notify" in world.server.requests[-1].messages[-1][1]
        fork.cancel(turn)

    world.configure(rules=[{"name": "no-lines", "tool": "shell", "effect": "deny"}], agent=SHELL)
    world.server.tool("notify", drop=True)
    chat = world.chat()
    rewind(chat, have(chat, "Notify.", call("notify", {})))
    chat.ask("!ls")
    fork = chat.fork()
    fork.ask("!ls")
    expect_guard(fork.fork())
    expect_guard(fork)

    talk(chat, "one")
    fork = chat.fork()
    rewind(fork, fork.list("turns")[-1]["id"])
    expect_guard(fork)


def test_a_copied_turn_is_not_sent_again_unawares_of_what_its_sub_agents_did(world):
    with_subagents(world)
    world.server.tool("notify", drop=True)
    root = [calls(job("outer"), job("idle")), say("Done.")]
    inner = [call("notify", {}), say("Perhaps.")]
    by_prompt(world, root=root, outer=[delegate("inner"), say(".")], inner=inner, idle=[say(".")])
    chat = world.chat()
    chat.ask("root")
    fork = chat.fork().fork()
    [turn] = fork.list("turns")

    assert world.post(f"turns/{turn['id']}/resend", status=409)["code"] == "unconfirmed"
    plan = rewind(fork, turn["id"], dry_run=True)
    assert [(e["arguments"]["prompt"], e["receipt"]) for e in plan["effects"]] == [("outer", None)]
    world.post(f"turns/{turn['id']}/resend", {"digest": plan["digest"]}, status=202)
    assert fork.pending()[0]["after_unknown"]
    assert len(world.server.effects) == 1


def test_a_reader_owns_their_fork_and_it_outlives_the_origin(world, signed_in):
    cast, chat = world.cast, world.chat(title="Secret plan")
    reader, image = cast.teammate, upload(world, "a.png", picture()).json()["id"]
    world.server.script(say("Seen."), say("Hello."))
    chat.ask("Look.", attachments=[image])
    assert world.post(f"{chat.path}/fork", member=reader, status=404)
    shared = share(chat, None, "read")
    assert world.post(f"{chat.path}/fork", member=cast.auditor, status=403)
    assert world.post(f"{chat.path}/fork", member=cast.outsider, status=404)
    browser = signed_in(reader)
    path = post(browser, f"/{chat.path}/fork").headers["HX-Redirect"].lstrip("/")
    assert world.request("GET", path).status_code == 404
    assert f"/{chat.path}" in read(browser, f"/{path}").values("href")

    unshare(chat, shared)
    page = browser.get(f"/{path}").text
    assert ("private or deleted" in Html(page).text, chat.id in page) == (True, False)
    delete(chat)
    assert browser.get(f"/attachments/{image}/image?session={path[9:]}").status_code == 200
    assert world.request("GET", f"attachments/{image}", member=reader).status_code == 404
    sent = world.post(f"{path}/messages", {"text": "Mine."}, reader, 202)
    assert wait_for(lambda: world.get(f"turns/{sent['turn']}", reader)["output"]) == "Hello."
    assert "in their workspaces" in str(world.server.requests[-1].body)
    assert world.request("DELETE", path, member=reader).status_code == 204
    assert not Attachment.objects.exists()


def test_a_title_goes_with_the_data_of_whoever_chose_it(world):
    chat, cast = world.chat(title="Secret plan"), world.cast
    share(chat)
    world.server.script(say("Hello."))
    chat.ended(speak(chat, cast.teammate, "Mine.")["turn"])
    fork = chat.fork(cast.teammate)
    again = world.post(f"sessions/{fork['id']}/fork", member=cast.teammate, status=201)
    assert again["title"] == "Secret plan (fork)"
    world.post("members/owner/erasure", {"confirm": "owner"}, cast.admin, 202)
    wait_for(lambda: not erasing.go_on_erasing() and not erasing.Erasure.objects.exists())
    assert [session.title for session in Session.objects.all()] == ["", ""]


def test_a_fork_is_whole_or_absent(world, settings, monkeypatch):
    chat = world.chat()
    one, two = talk(chat, "one", "two")
    assert world.post(f"{chat.path}/fork", {"before_turn": one, "after_turn": two}, status=400)
    usual = settings.LIMITS
    for limit in ({"fork_rows": 5}, {"fork_characters": 17}):
        settings.LIMITS = replace(usual, **limit)
        assert world.post(f"{chat.path}/fork", status=413)["code"] == "fork_too_large"
        chat.fork(before_turn=two)
    settings.LIMITS = usual
    command = chat.send("/fork")["command"]
    assert world.get(f"sessions/{command['session']}")["forked_from"] == chat.id

    monkeypatch.setattr(actions, "note_for", lambda *_: str(rewind(chat, two)))
    assert world.post(f"{chat.path}/fork", status=409)["code"] == "origin_changed"
    assert Session.objects.count() == 4


def test_neither_route_nor_command_holds_a_lock_while_it_copies(world, monkeypatch):
    have(chat := world.chat(), "One.")
    retell, in_transaction = actions.retell, []

    def watched(*arguments):
        in_transaction.append(connection.in_atomic_block)
        return retell(*arguments)

    monkeypatch.setattr(actions, "retell", watched)
    chat.fork()
    chat.send("/fork")
    assert in_transaction == [False, False]


def test_a_fork_is_no_way_out_of_plan_mode(world):
    chat, review = under_review(world, say("Done."))
    during = chat.fork()
    world.decide(review)
    turn = chat.ended()["id"]
    before, after = chat.fork(before_turn=turn), chat.fork()
    assert [is_planning(each) for each in (during, before, after)] == [True, True, False]
    assert (plan_of(before)["text"], plan_of(after)) == ("", plan_of(chat))
    assert try_a_change(before) == "plan_mode"
    rewind(after, after.list("turns")[0]["id"])
    assert is_planning(after)
    switch(chat, True)
    assert is_planning(chat.fork())
