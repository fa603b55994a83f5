"""How the kernel uses a model. tests/providers covers the wire."""

import pytest

from agents.models import LanguageModel
from tests.scripted import Hold, call, fail, say

pytestmark = pytest.mark.both_databases


def test_a_broken_stream_is_thrown_away_and_clients_are_told(world):
    world.server.script(call("notify", text="Half of this", cut=True), say("Whole."))
    chat = world.chat()

    turn = chat.ask()

    assert (turn["output"], turn["usage"]["complete"]) == ("Whole.", False)
    assert chat.event("model.retrying")["data"]["model"] == "main"
    assert [request["error"] for request in chat.list("model-calls")] == [
        "model_broken_stream",
        None,
    ]
    assert world.server.effects == []


def test_the_next_model_answers_when_the_first_keeps_failing(world):
    spare = {"name": "spare", "api": "anthropic", "base_url": world.server.url, "model": "other"}
    world.configure(model={"fallbacks": ["spare"]}, models=[spare])
    world.server.respond_with(lambda r: say("Spare.") if r.api == "anthropic" else fail(503))
    chat = world.chat()

    turn = chat.ask()

    assert (turn["output"], turn["usage"]["complete"]) == ("Spare.", True)
    assert chat.list("model-calls")[-1]["model"] == "spare"


def test_a_key_that_was_replaced_is_read_again_after_a_401(world):
    def store(key):
        model = LanguageModel.objects.get()
        model.api_key = key
        model.save()

    def respond(request):
        if request.headers["Authorization"] == "Bearer new-key-123456":
            return say("In.")
        store("new-key-123456")
        return fail(401, "Bad key old-key-123456.")

    store("old-key-123456")
    world.server.respond_with(respond)
    chat = world.chat()

    assert chat.ask()["output"] == "In."
    assert "key-123456" not in str(chat.events())


def test_an_agents_settings_go_before_its_models(world):
    world.configure(model={"temperature": 1, "max_output_tokens": 50}, agent={"temperature": 0})
    world.server.script(say("Hi."))

    world.chat().ask()

    body = world.server.requests[0].body
    assert (body["temperature"], body.get("max_tokens", body.get("max_completion_tokens"))) == (
        0,
        50,
    )


@pytest.mark.parametrize("wire", ["anthropic", "openai-responses"])
def test_signed_reasoning_goes_back_after_a_restart_and_only_to_its_model(world, wire):
    world.configure(model={"api": wire, "reasoning_effort": "low"})
    world.server.script(call("refund", {"amount": 1}, text="Refunding.", reasoning="It is owed."))
    world.server.script(say("Done."), say("Hello."))
    chat = world.chat()
    chat.send()
    chat.waiting()
    world.kernel.restart()
    world.decide(chat.pending()[0])
    chat.ended()
    assert b"It is owed." in world.server.requests[-1].raw
    assert chat.list("messages")[1]["reasoning"] == "It is owed."

    world.configure(model={"api": wire, "model": "another"})
    chat.ask()

    assert b"It is owed." not in world.server.requests[-1].raw


def test_missing_figures_and_prices_are_not_shown_as_zero(world):
    world.server.script(say("One."), say("Two.", usage=None))
    chat = world.chat()

    assert chat.ask()["usage"] | {"cost": None, "complete": True} == chat.turn()["usage"]
    assert chat.ask()["usage"]["complete"] is False


def test_an_empty_answer_leaves_a_valid_history(world):
    world.configure(model={"api": "anthropic"})
    world.server.script(say(""), say("Sorry."))
    chat = world.chat()

    assert (chat.ask()["output"], chat.ask()["output"]) == ("", "Sorry.")


def test_a_turn_of_an_agent_that_was_removed_fails_and_says_so(world):
    hold = Hold()
    world.server.script(call("lookup", hold=hold))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)
    world.configure(agent={"name": "renamed"})
    hold.release()

    assert chat.ended()["error"]["code"] == "agent_removed"
    world.post(f"{chat.path}/messages", {"text": "Hello?"}, status=409)
    assert world.post(f"turns/{chat.last_turn}/retry", status=409)["code"] == "agent_removed"


def test_a_request_cancelled_before_any_text_makes_the_usage_incomplete(world):
    hold = Hold()
    world.server.script(call("lookup", hold=hold))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)

    assert chat.cancel()["usage"]["complete"] is False
    assert [request["error"] for request in chat.list("model-calls")] == ["interrupted"]


def test_a_cancel_while_waiting_to_retry_has_used_nothing(world):
    world.server.script(fail(429, "Slow down.", {"Retry-After": "25"}))
    chat = world.chat()
    chat.send()
    assert chat.event("model.retrying")["data"]["in_seconds"] >= 25

    assert chat.cancel()["usage"] | {"cost": 0, "complete": True} == chat.turn()["usage"]
