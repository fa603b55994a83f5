"""Each way in which a turn can end: one event, a valid history, and a session that goes on."""

from decimal import Decimal

import pytest

from agents.context.history import History
from agents.kernel import results, steps
from agents.kernel.change import open_change
from agents.kernel.state import FrameState
from agents.models import Call
from agents.providers.types import Attempt
from agents.tools.base import Output
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, refuse, say

pytestmark = pytest.mark.both_databases


def goes_on(world, chat):
    """The scripted server refuses a history that a real provider would."""
    assert len(chat.events("turn.ended")) == 1
    world.server.script(say("Still here."))
    assert chat.ask("And now?")["output"] == "Still here."
    return world.server.requests[-1]


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_a_turn_completes_with_its_answer_and_usage(world, wire):
    world.configure(model={"api": wire, "prices": {"input": 1, "output": 10, "cached": 0.5}})
    world.server.tool("lookup", "Order 7 was shipped.")
    world.server.script(
        call("lookup", {"order": "7"}, usage=(100, 10, 0)), say("Shipped.", usage=(200, 5, 100))
    )
    chat = world.chat()

    turn = chat.ask("Where is order 7?")

    assert (turn["outcome"], turn["output"], turn["error"]) == ("completed", "Shipped.", None)
    assert turn["usage"] == {
        "input_tokens": 300,
        "output_tokens": 15,
        "cached_tokens": 100,
        "cost": 0.0004,
        "complete": True,
    }
    assert [event["type"] for event in chat.events()] == [
        "turn.started",
        "message.added",
        "message.added",
        "call.requested",
        "call.started",
        "call.ended",
        "message.added",
        "turn.ended",
    ]
    for request in chat.list("model-calls"):
        assert 0 <= request["first_token_ms"] <= request["duration_ms"]
    assert goes_on(world, chat).messages == [
        ("user", "Where is order 7?"),
        ("assistant", ""),
        ("tool", "Order 7 was shipped."),
        ("assistant", "Shipped."),
        ("user", "And now?"),
    ]


def test_a_refusal_shows_the_providers_explanation(world):
    world.server.script(refuse("That would be fraud."))
    chat = world.chat()

    turn = chat.ask()

    assert turn["outcome"] == "refused"
    assert turn["output"] == turn["error"]["message"] == "That would be fraud."
    goes_on(world, chat)


def test_an_answer_cut_off_by_the_limit_is_truncated(world):
    world.server.script(say("The three reasons are", stop="length"))
    chat = world.chat()

    turn = chat.ask()

    assert (turn["outcome"], turn["output"]) == ("truncated", "The three reasons are")
    goes_on(world, chat)


def test_a_failure_is_stored_with_its_cause(world):
    world.server.script(fail(404, "No model is called scripted."))
    chat = world.chat()
    chat.ask()
    world.kernel.restart()

    turn = chat.turn()

    assert (turn["outcome"], turn["error"]["code"]) == ("failed", "model_bad_request")
    assert "No model is called scripted" in turn["error"]["message"]
    goes_on(world, chat)


def test_a_turn_ends_when_its_rounds_are_used(world):
    world.configure(agent={"max_rounds": 3})
    world.server.script(*(call("lookup", {"order": str(n)}) for n in range(3)))
    chat = world.chat()

    assert chat.ask()["outcome"] == "max_rounds"
    assert chat.statuses() == ["succeeded"] * 3
    goes_on(world, chat)


def test_the_same_call_earns_a_warning_and_then_ends_the_turn(world):
    world.server.script(*[call("lookup", {"order": "7"})] * 5)
    chat = world.chat()

    assert chat.ask()["outcome"] == "looping"
    warned = ["3 times in a row" in request.last_user_text for request in world.server.requests]
    assert warned == [False, False, False, True, True]
    goes_on(world, chat)


def test_the_same_call_with_a_new_result_is_no_loop(world):
    results = iter(range(10))
    world.server.tool("lookup", lambda arguments: str(next(results)))
    world.server.script(*[call("lookup", {"order": "7"})] * 6, say("Done."))

    assert world.chat().ask()["outcome"] == "completed"
    assert world.server.requests[-1].last_user_text == "Go."


def test_an_unattended_turn_times_out_waiting_for_its_task(world):
    world.configure(agent={"subagents": ["helper"], "deadline": "1s"})
    slow = Hold()
    job = {"agent": "helper", "prompt": "Dig.", "title": "Digging", "background": True}
    world.server.respond_with(
        lambda request: (
            say("Dug.", hold=slow)
            if request.instructions == "You assist."
            else say("Waiting.")
            if request.results
            else call("delegate", job)
        )
    )
    chat = world.chat(unattended=True)

    turn = chat.ask()

    assert turn["outcome"] == "timed_out"
    assert "Digging" in turn["error"]["message"]
    assert turn["usage"]["complete"] is False
    goes_on(world, chat)


def test_a_cancel_drops_the_stream_and_keeps_the_text_so_far(world):
    hold = Hold()
    world.server.script(say("First half second one", hold=hold))
    chat = world.chat()
    chat.send()
    wait_for(lambda: world.draft_of(chat))

    turn = chat.cancel()

    assert (turn["outcome"], turn["output"]) == ("cancelled", "First half")
    assert turn["usage"]["complete"] is False
    assert hold.dropped.wait(10)
    said, told = goes_on(world, chat).messages[1:3]
    assert said == ("assistant", "First half")
    assert "interrupted" in told[1]


def test_a_cancel_stops_a_tool_and_says_that_it_may_have_run(world):
    hold = Hold()
    world.server.tool("notify", hold=hold)
    world.server.script(calls(("notify", {}), ("lookup", {})))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)

    chat.cancel()

    assert hold.dropped.wait(10)
    assert chat.statuses() == ["cancelled", "cancelled"]
    running, behind = goes_on(world, chat).results
    assert "may already have taken effect" in running
    assert behind.startswith("Not run")
    assert [effect.tool for effect in world.server.effects] == ["notify"]


def test_a_result_that_races_a_cancel_is_shown_and_paid_for_once(world):
    hold = Hold()
    world.server.tool("notify", hold=hold)
    world.server.script(call("notify"))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)
    usage = chat.cancel()["usage"]
    stopped = Call.objects.get()

    for is_retry in (False, True):  # The first commit reports an error, though it succeeded.
        state = FrameState(stopped.frame_id, stopped.turn_id, History())
        with open_change(stopped.frame_id, "record_results") as change:
            change.is_retry = is_retry
            state.refresh(change)
            attempt = Attempt(state.setup.endpoints[0], 1, None, None, Decimal("0.25"))
            result = results.Result(stopped, "succeeded", Output("Sent.", attempts=[attempt]))
            steps.record_results(change, state, [result])

    assert [event["data"]["result"] for event in chat.events("notice")] == ["Sent."]
    assert [c["cost"] for c in chat.list("model-calls") if c["purpose"] == "tool"] == [0.25]
    assert (chat.statuses(), chat.turn()["usage"]) == (["cancelled"], usage)


def test_a_cancel_needs_no_worker(world):
    world.kernel.crash()
    chat = world.chat()
    chat.send()

    assert chat.cancel()["outcome"] == "cancelled"
    assert chat.cancel()["outcome"] == "cancelled"

    world.kernel.start()
    goes_on(world, chat)
    assert len(world.server.requests) == 1


def test_a_fault_in_the_kernel_fails_the_turn_and_not_the_session(world, monkeypatch):
    world.expects_errors = True
    world.server.script(call("lookup"))
    chat = world.chat()
    with monkeypatch.context() as patch:
        patch.setattr(results, "end_call", lambda *_: 1 / 0)

        assert chat.ask()["error"]["code"] == "internal_error"

    goes_on(world, chat)


def test_a_turn_that_kills_its_worker_five_times_fails(world):
    chat = world.chat()
    holds = [Hold() for _ in range(5)]
    world.server.script(*(say("Poison", hold=hold) for hold in holds))
    chat.send()
    for hold in holds:
        assert hold.reached.wait(10)
        world.kernel.restart()

    assert chat.ended()["error"]["code"] == "worker_crashed"
    assert len(world.server.requests) == 5
    goes_on(world, chat)
