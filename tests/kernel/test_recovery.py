"""Crashes, takeovers and restarts, inside one process. tests/cluster sends real signals."""

import threading
import time

import pytest
from django.db import IntegrityError

from agents.kernel import recovery, wakeups
from agents.kernel.lease import Lease, LeaseLost
from agents.models import Runner, Turn
from tests.rig.kernel import expire_leases
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say

pytestmark = pytest.mark.both_databases


def crash_inside(world, chat, tool):
    hold = Hold()
    world.server.tool(tool, hold=hold)
    chat.send()
    assert hold.reached.wait(10)
    world.server.tool(tool)
    world.kernel.restart()


def test_a_message_accepted_with_no_worker_is_answered_later(world):
    world.kernel.crash()
    world.server.script(say("Here."))
    chat = world.chat()
    chat.send()

    world.kernel.start()

    assert chat.ended()["output"] == "Here."


def test_a_lost_wake_up_is_made_up_by_the_sweeper_and_a_doubled_one_does_nothing(world):
    wakeups.set_receiver(None)
    world.server.script(say("Once."))
    chat = world.chat()
    assert chat.ask()["output"] == "Once."
    runner = wait_for(lambda: Runner.objects.filter(holder="").first())

    assert recovery.claim(runner.id, "late", skip_locked=False) is None


def test_a_cancel_is_heard_without_a_push(world):
    hold = Hold()
    world.server.script(say("Long answer", hold=hold))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)
    wakeups.set_receiver(None)

    chat.cancel()

    assert hold.dropped.wait(10)


def test_a_crash_in_mid_answer_asks_again_and_tells_clients(world):
    world.server.script(say("First attempt", hold=Hold()), say("Second attempt"))
    chat = world.chat()
    chat.send()
    wait_for(lambda: world.draft_of(chat))

    world.kernel.restart()

    assert chat.ended()["output"] == "Second attempt"
    assert chat.event("model.retrying")["data"]["code"] == "restart"
    assert [message["text"] for message in chat.list("messages")] == ["Go.", "Second attempt"]


def test_a_repeatable_call_runs_again_under_the_same_key(world):
    world.server.script(calls(("notify", {}), ("lookup", {})), say("Done."))
    chat = world.chat()

    crash_inside(world, chat, "lookup")

    assert chat.ended()["outcome"] == "completed"
    notified, first, second = world.server.effects
    assert (notified.tool, first.tool, first.key) == ("notify", "lookup", second.key)


def test_any_other_call_becomes_unknown_and_a_retry_needs_approval(world):
    same, other = call("notify", {"order": "7"}), call("notify", {"order": "8"})
    world.server.script(same, same, other, say("Done."))
    chat = world.chat()

    crash_inside(world, chat, "notify")

    (approval,) = chat.pending()
    (unknown,) = chat.pending("unknowns")
    assert chat.statuses() == ["unknown", "awaiting_approval"]
    assert "may or may not" in world.server.requests[-1].results[0]
    assert approval["after_unknown"] == unknown["call"]
    assert "may have run" in approval["warning"]
    assert len(world.server.effects) == 1
    world.decide(approval)
    world.decide(chat.event("approval.requested", 2)["data"])
    chat.ended()
    first, retry, different = (effect.key for effect in world.server.effects)
    assert first == retry != different
    done = world.post(f"unknowns/{unknown['id']}/acknowledge", {"note": "It had not run."})
    assert (done["status"], done["note"]) == ("acknowledged", "It had not run.")

    world.server.script(same, say("A new turn needs no approval."))
    assert chat.ask()["outcome"] == "completed"


def test_an_approval_given_before_an_unknown_outcome_is_asked_again(world):
    hold = Hold()
    world.server.tool("refund", hold=hold)
    world.server.script(calls(("refund", {"amount": 1}), ("refund", {"amount": 2})))
    chat = world.chat()
    chat.send()
    for approval in chat.pending(count=2):
        world.decide(approval)
    assert hold.reached.wait(10)

    world.kernel.restart()

    assert chat.pending()[0]["warning"]
    assert len(world.server.effects) == 1


def test_crashes_between_which_the_work_gets_on_do_not_add_up(world):
    holds = [Hold() for _ in range(6)]
    for n, hold in enumerate(holds):
        world.server.script(say("Hm", hold=hold), call("lookup", {"order": str(n)}))
    world.server.script(say("Done."))
    chat = world.chat()
    chat.send()
    for hold in holds:
        assert hold.reached.wait(10)
        world.kernel.restart()

    assert chat.ended()["outcome"] == "completed"


def test_a_tool_that_outlasts_the_lease_is_not_started_again(world, settings):
    settings.LEASE_SECONDS = 1.0
    world.kernel.restart()
    hold = Hold()
    world.server.tool("notify", hold=hold)
    world.server.script(call("notify"), say("Done."))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)
    first = Runner.objects.get()

    wait_for(
        lambda: (Runner.objects.get().lease_expires_at - first.lease_expires_at).total_seconds() > 1
    )

    assert Runner.objects.get().lease == first.lease
    hold.release()
    chat.ended()
    assert (chat.statuses(), len(world.server.effects)) == (["succeeded"], 1)


def test_a_holder_that_wakes_late_writes_nothing_and_starts_nothing(world):
    world.kernel.crash()
    chat = world.chat()
    chat.send()
    runner = recovery.claim(Runner.objects.get().id, "paused", skip_locked=False)
    late = Lease(runner, valid_until=time.monotonic(), nudge=lambda: None)
    expire_leases()
    assert recovery.claim(runner.id, "successor", skip_locked=False)

    def retitle(change):
        change.update(change.session, title="Late")

    with pytest.raises(LeaseLost):
        world.kernel.call(late.commit(retitle))
    with pytest.raises(LeaseLost):
        world.kernel.call(late.confirm())
    assert world.get(chat.path)["title"] == "Go."


def test_stopping_lets_a_tool_finish_and_starts_no_other(world, settings):
    settings.DRAIN_SECONDS = 30
    hold = Hold()
    world.server.tool("notify", hold=hold)
    world.server.script(calls(("notify", {}), ("lookup", {})), say("Done."))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)
    stopping = threading.Thread(target=world.kernel.stop)
    stopping.start()
    wait_for(lambda: world.kernel.service._stopping)

    hold.release()
    stopping.join()

    assert (chat.statuses(), Runner.objects.get().holder) == (["succeeded", "pending"], "")
    world.kernel.start()
    assert chat.ended()["outcome"] == "completed"


def test_a_tool_that_outlasts_the_grace_period_becomes_unknown(world):
    hold = Hold()
    world.server.tool("notify", hold=hold)
    world.server.script(call("notify"))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)

    world.kernel.stop()

    assert (chat.statuses(), Runner.objects.get().holder) == (["unknown"], "")


def test_the_database_allows_one_open_turn_per_session(world):
    world.kernel.crash()
    chat = world.chat()
    chat.send()

    with pytest.raises(IntegrityError):
        Turn.objects.create(session_id=chat.id, actor=world.cast.owner.user, status="waiting")


@pytest.mark.parametrize("obstacle", ["deny", "ask"])
def test_a_repeatable_call_that_is_not_repeated_is_never_said_not_to_have_run(world, obstacle):
    world.server.tool("lookup", hold=Hold())
    world.server.script(call("lookup"), say("Unsure."))
    chat = world.chat()
    chat.send()
    wait_for(lambda: world.server.effects)
    world.kernel.crash()
    world.configure(rules=[{"name": "new", "tool": "lookup", "effect": obstacle}])

    world.kernel.restart()
    if obstacle == "ask":
        chat.pending()
        chat.cancel()

    chat.ended()
    (made,) = chat.list("calls")
    assert (made["status"], "Not run" in made["result"]) == ("unknown", False)
    assert len(chat.pending("unknowns")) == len(world.server.effects) == 1
