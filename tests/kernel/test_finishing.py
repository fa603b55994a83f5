"""What has to hold before a turn may end."""

import pytest

from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.scripted import Hold, call, calls, refuse, say

pytestmark = pytest.mark.both_databases

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
OPEN_TODO = call("write_todos", {"todos": [{"content": "Call Ann", "status": "pending"}]})


def notes(chat):
    return [message["kind"] for message in chat.list("messages") if message["role"] == "note"]


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_a_native_schema_mode_is_used_and_still_checked(world, wire):
    world.configure(model={"api": wire, "native_schema": True})
    world.server.script(say('{"city": 7}'), say('```json\n{"city": "Oslo"}\n```'))

    turn = world.chat().ask(output_schema=CITY)

    assert (turn["structured_output"], turn["output"]) == ({"city": "Oslo"}, '{"city":"Oslo"}')
    first, second = world.server.requests
    assert b"json_schema" in first.raw
    assert "final_answer" not in first.tools
    assert 'city: 7 is not of type "string"' in second.last_user_text


def test_otherwise_a_tool_takes_the_answer_and_must_be_called_alone(world):
    world.configure(rules=[{"name": "all", "tool": "f*", "effect": "ask"}])
    answer = ("final_answer", {"city": "Oslo"})
    world.server.script(calls(("lookup", {}), answer), say("Oslo."), calls(answer), say("Plain."))
    chat = world.chat()

    assert chat.ask(output_schema=CITY)["structured_output"] == {"city": "Oslo"}

    assert "only call" in world.server.requests[1].results[1]
    assert chat.ask()["structured_output"] is None
    assert "final_answer" not in world.server.requests[-1].tools


@pytest.mark.parametrize("wrong", [say("Oslo"), call("final_answer", {"town": "Oslo"})])
def test_after_three_retries_the_turn_fails_with_the_validation_error(world, wrong):
    world.server.script(call("final_answer", {}), wrong, wrong, say('{"town": "Oslo"}'))

    turn = world.chat().ask(output_schema=CITY)

    assert (turn["outcome"], turn["error"]["code"]) == ("failed", "invalid_output")
    assert '"city" is a required property' in turn["error"]["message"]
    assert len(world.server.requests) == 4


def test_a_model_that_keeps_calling_the_tool_wrongly_fails_as_soon(world):
    world.server.respond_with(lambda request: call("final_answer", {}))

    assert world.chat().ask(output_schema=CITY)["error"]["code"] == "invalid_output"
    assert len(world.server.requests) == 4


@pytest.mark.parametrize("base", ["", "urn:example:cities"])
def test_a_schema_need_not_describe_an_object(world, base):
    schema = {"type": "array", "items": {"$ref": f"{base}#/$defs/city"}, "$defs": {"city": CITY}}
    schema |= {"$id": base} if base else {}
    world.server.script(call("final_answer", {"value": [{}]}))
    world.server.script(call("final_answer", {"value": [{"city": "Oslo"}]}))

    assert world.chat().ask(output_schema=schema)["structured_output"] == [{"city": "Oslo"}]


def test_an_invalid_schema_is_refused_and_no_reference_is_fetched(world):
    chat = world.chat()
    remote = world.server.tool_url("schema")
    for schema in ({"type": "strin"}, {"$ref": remote}, {"$ref": "#/none"}, {"pattern": "("}):
        body = {"text": "Go.", "output_schema": schema}
        assert world.post(f"{chat.path}/messages", body, status=400)["field"] == "output_schema"

    assert (
        "never fetched"
        in world.post(
            f"{chat.path}/messages", {"text": "Go.", "output_schema": {"$ref": remote}}, status=400
        )["detail"]
    )
    assert chat.list("turns") == []


def test_a_required_tool_earns_reminders_and_then_a_failure(world):
    world.configure(agent={"required_tool": "notify"})
    world.server.script(say("Done."), call("notify"), say("Now done."), *[say("No.")] * 4)
    chat = world.chat()

    assert chat.ask()["output"] == "Now done."
    assert chat.ask()["error"]["code"] == "required_tool_not_called"
    assert notes(chat) == ["required_tool"] * 4


def test_open_todos_earn_two_nudges_and_none_in_a_later_turn(world):
    world.server.script(OPEN_TODO, say("One."), say("Two."), say("Three."), say("Hello."))
    chat = world.chat()

    assert (chat.ask()["output"], chat.ask()["output"]) == ("Three.", "Hello.")
    assert notes(chat) == ["todos", "todos"]
    assert "Call Ann" in world.server.requests[2].last_user_text


def test_a_running_task_accounts_for_open_todos(world):
    with_subagents(world)
    root = [OPEN_TODO, delegate("call", background=True), say("It is under way.")]
    by_prompt(world, root=root, call=[say("Calling", hold=Hold())])
    chat = world.chat()

    assert (chat.ask("root")["outcome"], notes(chat)) == ("completed", [])


def test_a_refusal_is_never_nudged(world):
    world.configure(agent={"required_tool": "notify"})
    world.server.script(OPEN_TODO, refuse("No."))
    chat = world.chat()

    assert (chat.ask(output_schema=CITY)["outcome"], notes(chat)) == ("refused", [])
