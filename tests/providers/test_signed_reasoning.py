"""Anthropic's thinking blocks and the encrypted reasoning of Responses."""

import pytest

from agents.providers.types import Failure, Reasoning, Text, ToolCall, Usage
from tests.providers.harness import as_history, prompt_of
from tests.scripted import call, fail, raw, say, sse


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def thinking(index, text, signature):
    return block(
        index,
        {"type": "thinking", "thinking": ""},
        {"type": "thinking_delta", "thinking": text},
        {"type": "signature_delta", "signature": signature},
    )


def test_interleaved_thinking_goes_back_unchanged_and_in_order(claude):
    use = {"type": "tool_use", "id": "x", "name": "f", "input": {"n": 1}}
    usage = {"input_tokens": 5, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 7}
    events = sse(
        {"type": "message_start", "message": {"usage": usage}},
        *thinking(0, " First.\n", "S1"),
        *block(1, use),
        *thinking(2, "", "S2"),
        *block(3, {"type": "redacted_thinking", "data": "R"}),
        *block(4, {"type": "from_the_future"}, {"type": "text_delta", "text": "unseen"}),
        *block(5, use),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"output_tokens": 9},
        },
    )

    reply = claude.ask(raw(events))
    claude.ask(say("Hi"), prompt=prompt_of("Go", as_history(reply)))

    assert reply.attempt.usage == Usage(42, 9, 30, 7)
    assert claude.sent.body["messages"][1]["content"] == [
        {"type": "thinking", "thinking": " First.\n", "signature": "S1"},
        {**use, "id": "call_1"},
        {"type": "thinking", "thinking": "", "signature": "S2"},
        {"type": "redacted_thinking", "data": "R"},
        {**use, "id": "call_4"},
    ]


def test_encrypted_reasoning_and_the_phase_of_a_message_go_back(responses):
    reasoning = {"type": "reasoning", "id": "rs_1", "encrypted_content": "E", "summary": []}
    content = [{"type": "output_text", "text": "Looking."}]
    message = {"type": "message", "id": "msg_1", "phase": "commentary", "content": content}
    done = {"type": "response.completed", "response": {"output": [reasoning, message]}}

    reply = responses.ask(raw(sse(done)))
    responses.ask(say("Hi"), prompt=prompt_of("Go", as_history(reply), "And?"))

    assert responses.sent.body["store"] is False
    assert responses.sent.body["include"] == ["reasoning.encrypted_content"]
    assert responses.sent.body["input"][1:3] == [
        reasoning,
        {"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"},
    ]


ITEM = {"type": "function_call", "call_id": "x", "name": "f"}
WHOLE = {**ITEM, "arguments": '{"n":1}'}


@pytest.mark.parametrize(
    ("events", "output"),
    [
        ([{"type": "response.function_call_arguments.done", "arguments": '{"n":1}'}], []),
        ([{"type": "response.output_item.done", "item": WHOLE}], []),
        ([], [WHOLE]),
    ],
)
def test_arguments_that_were_never_streamed_are_not_lost(responses, events, output):
    added = {"type": "response.output_item.added", "item": ITEM}
    done = {"type": "response.completed", "response": {"output": output}}

    assert responses.ask(raw(sse(added, *events, done))).parts == [ToolCall("x", "f", '{"n":1}')]


@pytest.fixture(params=["claude", "responses"])
def signer(request):
    return request.getfixturevalue(request.param)


def test_signed_reasoning_goes_only_to_the_model_that_made_it(signer):
    prompt = prompt_of("Go", as_history(signer.ask(call("f", reasoning="Hm."))))

    signer.ask(say("Hi"), prompt=prompt)
    assert b"sealed:Hm." in signer.sent.raw

    signer.ask(say("Hi"), prompt=prompt, model="another")
    assert b"Hm." not in signer.sent.raw


def test_unsigned_reasoning_stays_behind(signer):
    signer.ask(say("Hi"), prompt=prompt_of("Go", signer.said(Reasoning("Hm."), Text("A")), "And?"))

    assert b"Hm." not in signer.sent.raw


@pytest.mark.parametrize(
    "message",
    [
        "messages.1.content.0: Invalid `signature` in `thinking` block",
        "`redacted_thinking` blocks in the latest assistant message cannot be modified",
        "The encrypted content for item rs_1 could not be verified.",
        "Item 'rs_1' of type 'reasoning' was provided without its required following item.",
    ],
)
def test_refused_reasoning_is_dropped_for_one_retry(signer, message):
    prompt = prompt_of("Go", as_history(signer.ask(call("f", reasoning="Hm."))))
    refusal = fail(400, message)

    signer.ask(refusal, say("Hi"), prompt=prompt)
    error = signer.error(refusal, refusal, prompt=prompt)

    carried = [b"sealed:" in request.raw for request in signer.server.requests[1:]]
    assert (carried, error.code) == ([True, False, True, False], Failure.BAD_REQUEST)


def test_a_model_that_binds_thinking_to_the_prefix_is_told_to_drop_what_no_longer_fits(claude):
    refusal = fail(
        400,
        "Invalid `signature` in `thinking` block. The block is bound to a different conversation. "
        "Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior`.",
    )

    claude.ask(refusal, say("Hi"))
    claude.ask(say("Hi"))

    binding = claude.sent.body["thinking"]["block_binding"]
    assert binding == {"prefix_mismatch_behavior": "drop_block"}
    assert claude.sent.headers["anthropic-beta"].startswith("thinking-binding-controls")


@pytest.mark.parametrize(
    "message",
    [
        '"thinking.type.disabled" is not supported for this model. Use "thinking.type.adaptive"',
        'To turn thinking off on this model, send "thinking": {"type": "between_tools"} instead',
    ],
)
def test_a_model_that_cannot_stop_thinking_is_asked_to_think_little(claude, message):
    claude.ask(fail(400, message), say("Hi"), reasoning_effort="none")

    assert claude.sent.body["thinking"]["type"] == "adaptive"
    assert claude.sent.body["output_config"] == {"effort": "low"}


def test_an_answer_that_failed_its_schema_is_billed_and_none_of_its_calls_is_kept(claude):
    stop = {"stop_reason": "schema_enforcement_failed"}
    events = sse(
        {"type": "message_start", "message": {"usage": {"input_tokens": 5}}},
        *block(0, {"type": "tool_use", "id": "x", "name": "f", "input": {}}),
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 9}},
    )
    prompt = prompt_of(output_schema={"type": "object"})

    reply = claude.ask(raw(events), say("{}"), prompt=prompt, native_schema=True)

    assert (reply.parts, claude.heard.failures[0][0].usage) == ([Text("{}")], Usage(5, 9))
    assert "output_config" not in claude.sent.body
