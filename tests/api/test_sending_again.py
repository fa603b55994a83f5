"""A message that is sent again, and a turn that is tried again."""

from uuid import UUID

import pytest
from django.utils import timezone

from agents.kernel.change import open_change
from agents.kernel.endings import failed
from agents.kernel.frames import end_frame
from agents.kernel.mailbox import root_frame
from agents.models import Session
from agents.sending import keys
from signoff.idempotency.models import Attempt
from tests.scripted import Hold, call, fail, say
from tests.web.reading import read


@pytest.mark.both_databases
def test_a_message_with_a_key_is_stored_once(world, server, cast, signed_in, monkeypatch):
    server.respond_with(lambda request: say("At work.", hold=Hold()))
    chat, other = world.chat(), world.chat()

    def send(key, text="Go.", to=chat):
        path = f"/api/v1/{to.path}/messages"
        return world.client().post(path, {"text": text}, headers={"Idempotency-Key": key})

    first = send("a").json()
    assert send("a").json() == first
    assert send("a", "Stop.").status_code == send("a", to=other).status_code == 422
    assert send("b").json()["id"] != first["id"]

    # As a crash leaves it, between the message's commit and that of the answer.
    Attempt.objects.update(status=None, answer_due_at=timezone.now())
    assert send("a").json() == first

    form = {"agent": "support", "text": "Hello.", "key": "a"}
    teammate = signed_in(cast.teammate)
    started = teammate.post("/sessions", form).url

    # The first attempt commits just after the second has looked for it.
    looks, look = iter([False, True] * 2), keys.sent_with
    monkeypatch.setattr(keys, "sent_with", lambda *key: look(*key) if next(looks) else None)
    Attempt.objects.update(status=None)
    assert send("a").json() == first
    assert teammate.post("/sessions", form).url == started
    assert len({m["id"] for m in [*chat.list("mailbox"), *chat.list("messages")]}) == 2
    assert Session.objects.count() == 3


def test_a_retry_goes_on_and_asks_before_it_repeats_a_call_in_doubt(world, server, cast, signed_in):
    server.tool("notify", drop=True)
    server.script(call("notify"), fail(400), fail(400), call("notify"), say("Done."))
    chat, owner = world.chat(), signed_in(cast.owner)
    first = chat.ask("Tell them.")
    seq = chat.snapshot()["seq"]
    assert f"/turns/{first['id']}/retry" in read(owner, f"/{chat.path}").values("action")

    second = chat.ended(world.post(f"turns/{first['id']}/retry", status=202)["id"])
    assert world.post(f"turns/{first['id']}/retry", status=409)["code"] == "not_latest"
    changes = read(owner, f"/{chat.path}/changes?after={seq}")
    assert f"ending-{first['id']}" in changes.values("id")
    assert [a for a in changes.values("action") if "retry" in a] == [f"/turns/{second['id']}/retry"]

    third = world.post(f"turns/{second['id']}/retry", status=202)
    [approval] = chat.pending()
    assert (approval["after_unknown"], len(server.effects)) == (chat.list("calls")[0]["id"], 1)
    world.decide(approval, "reject")
    assert (chat.ended(third["id"])["output"], third["continues"]) == ("Done.", first["id"])
    assert [m["text"] for m in chat.list("messages") if m["role"] == "user"] == ["Tell them."]
    assert world.post(f"turns/{third['id']}/retry", status=409)["code"] == "not_retryable"


def test_a_call_that_a_failure_stopped_in_mid_run_is_in_doubt_too(world, server):
    hold = Hold()
    server.tool("notify", hold=hold)
    server.script(call("notify"), call("notify"))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(20)
    with open_change(UUID(chat.id), "fail") as change:
        end_frame(change, root_frame(change), failed("internal_error", "A bug."))

    world.post(f"turns/{chat.last_turn}/retry", status=202)
    [approval] = chat.pending()
    assert approval["after_unknown"] == chat.list("calls")[0]["id"]


def test_a_turn_out_of_rounds_is_continued_with_its_schema(world, server, cast, signed_in):
    world.configure(agent={"max_rounds": 1})
    server.script(call("notify"), call("final_answer", {"n": 1}))
    chat = world.chat()
    turn = chat.ask(output_schema={"type": "object"})
    assert "without finishing. Continue" in read(signed_in(cast.owner), f"/{chat.path}").text

    more = chat.ended(world.post(f"turns/{turn['id']}/retry", status=202)["id"])
    assert (more["structured_output"], len(server.effects)) == ({"n": 1}, 1)
