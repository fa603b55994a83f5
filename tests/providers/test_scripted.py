"""Other tests trust the scripted server to refuse a bad history, so it is tested too."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.scripted import Effect, Hold, ScriptedServer, violations

USER = {"role": "user", "content": "Hi"}


def call_and_result(api, id="a", arguments="{}"):
    if api == "openai-chat":
        call = {"id": id, "function": {"name": "f", "arguments": arguments}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": id, "content": "ok"},
        ]
    if api == "openai-responses":
        return [
            {"type": "function_call", "call_id": id, "name": "f", "arguments": arguments},
            {"type": "function_call_output", "call_id": id, "output": "ok"},
        ]
    use = {
        "type": "tool_use",
        "id": id,
        "name": "f",
        "input": {} if arguments == "{}" else arguments,
    }
    return [
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id}]},
    ]


def body_of(api, *messages):
    key = "input" if api == "openai-responses" else "messages"
    return {"model": "m", "stream": True, "max_tokens": 9, "tools": [{"name": "f"}], key: messages}


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
def test_a_bad_history_is_named(api):
    def found(*messages):
        return "; ".join(violations(api, body_of(api, USER, *messages)))

    call, result = call_and_result(api)

    assert found(call, result) == ""
    assert "has no result" in found(call, USER, result)
    assert "has no call" in found(result)
    assert "duplicate call id" in found(call, result, call, result)
    assert "malformed call id" in found(*call_and_result(api, id="a.b"))
    assert "not a JSON object" in found(*call_and_result(api, arguments='{"cut'))


def test_a_bad_request_gets_a_400_and_is_recorded():
    body = body_of("anthropic", {"role": "assistant", "content": " "}, USER)

    with ScriptedServer() as server:
        response = requests.post(f"{server.url}/messages", json=body)

    assert response.status_code == 400
    assert server.violations == ["the first message is not from the user", "a text block is empty"]


def test_an_empty_script_says_so(chat):
    assert "no reply left" in chat.error().message
    assert len(chat.server.requests) == 1


def test_a_tool_s_effect_is_recorded_before_it_answers(server):
    hold = Hold()
    server.tool("refund", lambda arguments: f"Refunded {arguments['amount']}.", hold=hold)

    with ThreadPoolExecutor(1) as thread:
        url, headers = server.tool_url("refund"), {"Idempotency-Key": "k"}
        response = thread.submit(requests.post, url, json={"amount": 5}, headers=headers)
        assert hold.reached.wait(20)
        effects = list(server.effects)
        hold.release()

    assert effects == [Effect("refund", {"amount": 5}, "k")]
    assert response.result().text == "Refunded 5."
