"""Calls that print, ask, or go on as a task."""

import asyncio
from contextlib import aclosing
from uuid import UUID

import pytest
from django.db import OperationalError
from django.utils import timezone

from agents.events.following import follow_session
from agents.kernel.gate import gate
from agents.models import Call
from approvals.models import Request
from tests.rig.printer import Printer
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say

pytestmark = pytest.mark.both_databases

IN_BACKGROUND = call("printer", {"background": True})


def saved(text):
    wait_for(lambda: any(c.output and c.output["text"].endswith(text) for c in Call.objects.all()))


def start(world, *replies, **session):
    world.server.script(*replies)
    world.server.respond_with(lambda _: say("Noted."))
    chat = world.chat(**session)
    chat.send()
    return chat


def test_a_late_follower_gets_the_output_so_far_and_then_the_rest(world, monkeypatch):
    printer = Printer(world, monkeypatch)
    chat = start(world, call("printer"))
    printer.do(show="one\x00\n")
    saved("\n")

    async def follow():
        deltas = []
        async with asyncio.timeout(20), aclosing(follow_session(UUID(chat.id), 0)) as events:
            async for event in events:
                if event["type"] == "output.delta":
                    deltas.append((event["data"]["offset"], event["data"]["text"]))
                    if len(deltas) == 1:
                        printer.do(show="x" * 20_000, end="Done.")
                elif event["type"] == "call.ended":
                    break
        return deltas

    assert world.kernel.call(follow()) == [(0, "one\ufffd\n"), (4005, "x" * 16_000)]
    assert chat.ended()["outcome"] == "completed"


def test_one_approval_starts_a_background_command_and_one_receipt_has_its_end(world, monkeypatch):
    printer = Printer(world, monkeypatch, effect="ask")
    chat = start(world, IN_BACKGROUND)
    (approval,) = chat.pending()
    world.decide(approval)
    chat.ended()
    printer.do(show="half way")
    saved("half way")
    (task,) = chat.list("tasks")
    world.server.script(call("read_task", {"id": task["id"]}))
    chat.ask("How is it going?")
    assert world.server.requests[-1].results[-1] == "Still running.\n\nhalf way"
    assert world.get(f"calls/{approval['call']}/receipt")["status"] == "running"

    printer.do(fail="Exit 3.")

    assert chat.event("turn.ended", 3)["data"]["origin"] == "task"
    assert world.server.requests[-1].last_user_text.count("ended: failed.\n\nExit 3.") == 1
    receipt = world.get(f"calls/{approval['call']}/receipt")
    assert (receipt["status"], len(receipt["votes"]), printer.runs) == ("failed", 1, 1)
    assert len(chat.events("approval.requested")) == 1


def test_a_command_that_is_lost_with_its_worker_is_reported_and_not_run_again(world, monkeypatch):
    printer = Printer(world, monkeypatch)
    chat = start(world, IN_BACKGROUND)
    chat.ended()
    printer.do(show="step 1")
    saved("step 1")

    world.kernel.restart()

    chat.event("turn.ended", 2)
    (task,) = chat.list("tasks")
    assert ("was lost" in task["result"], task["result"].endswith("step 1")) == (True, True)
    assert (task["outcome"], len(chat.pending("unknowns")), printer.runs) == ("failed", 1, 1)


def test_a_monitor_feeds_whole_lines_and_never_piles_them_up(world, monkeypatch):
    printer = Printer(world, monkeypatch)
    thinking = Hold()
    chat = start(world, call("printer", {"monitor": True}), say("Watching.", hold=thinking))
    assert thinking.reached.wait(10)

    printer.do(show="first\nsec")
    chat.event("message.queued")
    printer.do(show="ond\n" + "flood\n" * 1000)
    saved("flood\n")
    assert len(chat.list("mailbox")) == 1
    thinking.release()

    wait_for(lambda: "flood" in world.server.requests[-1].last_user_text)
    first, second = (m["text"] for m in chat.list("messages") if m["kind"] == "output")
    assert first.endswith("output:\n\nfirst\n")
    assert "[2,007 characters are left out" in second
    world.post(f"tasks/{chat.list('tasks')[0]['id']}/cancel", status=202)
    assert chat.list("tasks")[0]["result"].endswith("flood\n")


@pytest.mark.parametrize("fate", ["answered", "expired", "cancelled", "crashed", "unattended"])
def test_a_running_tool_asks_the_user(world, monkeypatch, fate):
    printer = Printer(world, monkeypatch)
    printer.do(ask=300)
    chat = start(world, call("printer"), unattended=fate == "unattended")
    if fate != "unattended":
        (question,) = chat.pending("questions")
        assert question["question"] == "Q?"

    if fate == "answered":
        world.post(f"questions/{question['id']}/answer", {"text": "Yes."})
    elif fate == "expired":
        Request.objects.update(expires_at=timezone.now())
        world.kernel.loop.call_soon_threadsafe(world.kernel.service.wake, UUID(chat.id))
    elif fate == "cancelled":
        chat.cancel()
    elif fate == "crashed":
        world.kernel.restart()

    chat.ended()
    (made,) = chat.list("calls")
    expected = {"answered": "'Yes.'", "cancelled": "cancelled", "crashed": "unknown"}
    assert expected.get(fate, "None") in (made["result"], made["status"])
    assert world.all("questions?status=pending") == []


def test_a_running_tools_question_outlasts_a_failed_read(world, monkeypatch):
    failures, answer_to = [OperationalError("The connection was lost.")], gate().answer_to

    def fail_once(question_id):
        if failures:
            raise failures.pop()
        return answer_to(question_id)

    monkeypatch.setattr(gate(), "answer_to", fail_once)
    Printer(world, monkeypatch).do(ask=300)
    world.server.script(call("printer"), say("Done."))
    chat = world.chat()
    chat.send()

    question = chat.event("question.asked")["data"]
    wait_for(lambda: not failures)
    world.post(f"questions/{question['id']}/answer", {"text": "A"})

    chat.ended()
    assert world.server.requests[-1].results == ["'A'"]
