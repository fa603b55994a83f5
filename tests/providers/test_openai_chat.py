"""The many ways in which servers bend Chat Completions."""

import re

import pytest

from agents.providers import stream
from agents.providers.retry import RetryPolicy
from agents.providers.types import AssistantItem, Failure, Reasoning, Stop, Text, ToolCall, Usage
from tests.providers.harness import answered, as_history, prompt_of
from tests.scripted import Hold, fail, raw, say, sse

ONCE = RetryPolicy(retries=0)


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def piece(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def streamed(*events):
    return raw(sse(*events, chunk("stop"), "[DONE]"))


A, B = '{"n":1}', '{"n":2}'
CALLS = {
    "no index": (
        [piece("f", "{", id="a"), piece(None, A[1:]), piece("g", "", id="b"), piece(None, B)],
        [("a", "f", A), ("b", "g", B)],
    ),
    "first index is 1": (
        [piece("f", "{", id="a", index=1), piece(None, A[1:], index=1)],
        [("a", "f", A)],
    ),
    "every index is 0": (
        [piece("f", A, id="a", index=0), piece("f", B, id="b", index=0)],
        [("a", "f", A), ("b", "f", B)],
    ),
    "the index grows with each delta": (
        [piece("f", "{", id="a", index=0), piece(None, A[1:], index=1)],
        [("a", "f", A)],
    ),
    "interleaved": (
        [
            *(piece("f", "{", id="a", index=0), piece("g", "{", id="b", index=1)),
            *(piece(None, A[1:], index=0), piece(None, B[1:], index=1)),
        ],
        [("a", "f", A), ("b", "g", B)],
    ),
    "empty id and name later": (
        [piece("f", "{", id="a", index=0), piece("", A[1:], id="", index=0)],
        [("a", "f", A)],
    ),
    "id and name repeated": (
        [piece("f", part, id="a", index=0) for part in ("{", A[1:], "")],
        [("a", "f", A)],
    ),
    "a fresh id on each delta": (
        [piece("f", "{", id="a", index=0), piece(None, A[1:], id="b", index=0)],
        [("a", "f", A)],
    ),
    "the name after the id": (
        [piece(id="a"), piece("f", A), piece(id="b"), piece("g", B)],
        [("a", "f", A), ("b", "g", B)],
    ),
    "the name in fragments": (
        [piece("get_", id="a", index=0), piece("time", A, index=0)],
        [("a", "get_time", A)],
    ),
    "no ids": (
        [piece("f", A, index=0), piece("f", B, index=1)],
        [("", "f", A), ("", "f", B)],
    ),
    "neither ids nor indexes": (
        [piece("f", A), piece("f", B), piece("g", "")],
        [("", "f", A), ("", "f", B), ("", "g", "{}")],
    ),
    "arguments as an object": ([piece("f", {"n": 1}, id=7)], [("7", "f", A)]),
}


@pytest.mark.parametrize(("deltas", "expected"), CALLS.values(), ids=CALLS)
def test_call_deltas_are_put_together_though_the_finish_reason_is_stop(chat, deltas, expected):
    reply = chat.ask(streamed(*deltas))

    assert (reply.parts, reply.stop) == ([ToolCall(*call) for call in expected], Stop.DONE)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 9, "completion_tokens": 2}, Usage(9, 2)),
        ({"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 40}, Usage(9, 31)),
        (
            {"prompt_tokens": 9, "completion_tokens": 2, "prompt_cache_hit_tokens": 4},
            Usage(9, 2, 4),
        ),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": -1, "completion_tokens": "many"}, None),
        ({"prompt_tokens": 10**12, "completion_tokens": 2}, None),
    ],
)
def test_usage_is_read_from_a_chunk_without_choices(chat, usage, expected):
    events = [{"choices": []}, chunk("stop", content="Hi"), {"choices": [], "usage": usage}]

    assert chat.ask(raw(sse(*events))).attempt.usage == expected


@pytest.mark.parametrize("end", [chunk("stop"), "[DONE]"], ids=["reason", "done"])
@pytest.mark.parametrize("then", ["ends", "drops", "hangs"])
def test_a_finish_reason_or_done_is_enough_whatever_follows(chat, monkeypatch, end, then):
    monkeypatch.setattr(stream, "USAGE_SECONDS", 0.01)
    hold = Hold() if then == "hangs" else None

    reply = chat.ask(raw(sse(chunk(content="Hi"), end), cut=then == "drops", hold=hold))

    assert (reply.parts, chat.heard.failures) == ([Text("Hi")], [])


@pytest.mark.parametrize(
    "data",
    [
        b"",
        sse(chunk("", content="Hi")),
        b'data: {"choices": [{"del\n\n' + sse(chunk("stop")),
        sse({"choices": ["surprise"]}, chunk("stop")),
        sse(chunk(content=5), chunk("stop")),
    ],
    ids=["empty", "unfinished", "damaged", "odd choice", "odd content"],
)
def test_an_unfinished_or_damaged_stream_is_a_failed_attempt(chat, data):
    error = chat.error(raw(data), policy=ONCE)

    assert (error.code, error.retryable) == (Failure.BROKEN_STREAM, True)


@pytest.mark.parametrize(
    "end", [chunk("error"), chunk("stop") | {"x_groq": {"error": "over_capacity"}}]
)
def test_finishing_with_an_error_is_a_failure(chat, end):
    error = chat.error(raw(sse(chunk(content="Hi"), end, "[DONE]")), policy=ONCE)

    assert error.retryable


def test_a_content_filter_names_what_it_caught(chat):
    results = {"hate": {"filtered": False}, "violence": {"filtered": True}}
    choice = {"delta": {}, "finish_reason": "content_filter", "content_filter_results": results}

    reply = chat.ask(raw(sse({"choices": [choice]})))

    assert reply.stop is Stop.REFUSAL
    assert reply.refusal.endswith(": violence.")


@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning": "Hm."},
        {"reasoning_content": "Hm."},
        {"reasoning": "Hm.", "reasoning_content": "Hm."},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]},
    ],
)
def test_reasoning_is_read_under_each_of_its_names(chat, delta):
    reply = chat.ask(streamed(chunk(**delta), chunk(content="Hi")))

    assert reply.parts == [Reasoning("Hm."), Text("Hi")]


def test_reasoning_goes_back_only_by_the_setting_and_only_to_its_maker(chat):
    own = chat.said(Reasoning("Mine."), answered("a"))
    prompt = prompt_of("Go", own, AssistantItem([Reasoning("Theirs."), answered("b")], "other"))

    chat.ask(say("Hi"), prompt=prompt)
    assert b"reasoning" not in chat.sent.raw

    chat.ask(say("Hi"), prompt=prompt, replay_reasoning=True)
    rounds = [message for message in chat.sent.body["messages"] if message["role"] == "assistant"]
    assert [message["reasoning_content"] for message in rounds] == ["Mine.", ""]


def test_reasoning_goes_back_where_that_is_demanded(chat):
    message = "The `reasoning_content` in the thinking mode must be passed back to the API."
    prompt = prompt_of("Go", chat.said(Reasoning("Mine."), answered()))

    chat.ask(fail(400, message), say("Hi"), prompt=prompt)

    assert chat.sent.body["messages"][2]["reasoning_content"] == "Mine."


def test_thinking_that_is_bound_to_its_prefix_stays_behind_once_a_gateway_has_refused_it(chat):
    cause = "Invalid `signature` in `thinking` block. It is bound to a different conversation."
    refusal = fail(400, {"error": {"message": "Provider error", "metadata": {"raw": cause}}})
    signed = Reasoning("Hm.", {"reasoning_details": [{"signature": "S"}]})
    prompt = prompt_of("Go", chat.said(signed, answered()))

    chat.ask(refusal, say("Hi"), prompt=prompt)
    chat.ask(say("Hi"), prompt=prompt)

    assert [b"signature" in sent.raw for sent in chat.server.requests] == [True, False, False]


def test_signed_reasoning_details_go_back_whole(chat):
    def detail(**fields):
        return chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, **fields}])

    events = [piece("f", A, id="a"), detail(text="H"), detail(text="m"), detail(signature="S")]
    reply = chat.ask(streamed(*events))
    chat.ask(say("Hi"), prompt=prompt_of("Go", as_history(reply)))

    assert chat.sent.body["messages"][2]["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "Hm", "signature": "S"}
    ]


def test_a_thought_signature_is_echoed_on_its_call_and_to_its_maker(chat):
    signed = {"google": {"thought_signature": "S"}}
    reply = chat.ask(streamed(piece("f", A, id="a", extra_content=signed), piece("f", B, id="b")))
    prompt = prompt_of("Go", as_history(reply))

    chat.ask(say("Hi"), prompt=prompt)
    sent = chat.sent.body["messages"][2]["tool_calls"]
    assert [call.get("extra_content") for call in sent] == [signed, None]

    chat.ask(say("Hi"), prompt=prompt, model="another")
    assert b"extra_content" not in chat.sent.raw


def test_another_model_s_calls_get_a_stand_in_signature_where_one_is_demanded(chat):
    message = "Function call is missing a thought_signature in functionCall parts."
    refusal = fail(400, [{"error": {"code": 400, "message": message}}])

    chat.ask(refusal, say("Hi"), prompt=prompt_of("Go", AssistantItem([answered()], "other")))

    assert b"skip_thought_signature_validator" in chat.sent.raw


def test_call_ids_are_shortened_where_that_is_demanded(chat):
    refusal = fail(400, "Tool call id was call_a but must be a-z, A-Z, 0-9, with a length of 9.")

    chat.ask(refusal, say("Hi"), prompt=prompt_of("Go", chat.said(answered("a"), answered("b"))))

    ids = [message["tool_call_id"] for message in chat.sent.body["messages"][3:]]
    assert [bool(re.fullmatch("[a-z0-9]{9}", id)) for id in ids] == [True, True]
