"""Errors: what they mean, what is tried next, and what people are told."""

import socket
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from agents.providers.retry import RetryPolicy, complete
from agents.providers.types import Failure, ModelError, Stop, Text
from tests.providers.harness import KEY, Heard, prompt_of, recording, run
from tests.scripted import HangUp, fail, raw, say, sse

ONCE = RetryPolicy(retries=0, auth_waits_seconds=())


def coded(code, message="No."):
    return {"error": {"code": code, "message": message}}


@pytest.mark.parametrize(
    ("status", "body", "code", "retryable"),
    [
        (401, "Bad key", Failure.AUTH, False),
        (403, "Not for you", Failure.AUTH, False),
        (400, [coded(400, "API key not valid. Please pass a valid API key.")], Failure.AUTH, False),
        (402, "Pay", Failure.QUOTA, False),
        (429, coded("insufficient_quota"), Failure.QUOTA, False),
        (429, coded("credit_balance_exhausted"), Failure.QUOTA, False),
        (429, coded("project_spend_limit_exceeded"), Failure.QUOTA, False),
        (429, coded("billing_not_active"), Failure.QUOTA, False),
        (400, coded("tool_use_failed"), Failure.BROKEN_STREAM, True),
        (400, "Your credit balance is too low to access the API.", Failure.QUOTA, False),
        (429, "Your prompt is too long for your tokens per minute", Failure.RATE_LIMIT, True),
        (413, coded("rate_limit_exceeded", "Request too large"), Failure.RATE_LIMIT, True),
        (429, [coded(429, "You exceeded your current quota")], Failure.RATE_LIMIT, True),
        (500, b"", Failure.OVERLOADED, True),
        (502, b"\xff\x00<html><title>Bad gateway</title>", Failure.OVERLOADED, True),
        (529, {"error": {"type": "overloaded_error"}}, Failure.OVERLOADED, True),
        (504, b"null", Failure.TIMEOUT, True),
        (404, {"detail": [{"msg": "Not Found"}]}, Failure.BAD_REQUEST, False),
        (400, recording("ollama-no-tools-error.json"), Failure.BAD_REQUEST, False),
    ],
)
def test_an_http_error_is_classified(chat, status, body, code, retryable):
    error = chat.error(fail(status, body), policy=ONCE)

    assert (error.code, error.retryable) == (code, retryable)
    assert error.message.startswith("The model main ")
    assert f"HTTP {status}" in error.message


@pytest.mark.parametrize(
    ("status", "body", "window"),
    [
        (400, coded("context_length_exceeded"), None),
        (400, recording("llamacpp-chat-overflow.json"), 4096),
        (500, recording("llamacpp-chat-overflow.json"), 4096),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", 200_000),
        (400, "This model's maximum context length is 128,000 tokens.", 128_000),
        (400, [coded(400, "(9) exceeds the maximum number of tokens allowed (1048576).")], 1048576),
        (400, "The input (9000 tokens) is longer than the model's context length (8192).", 8192),
        (400, "Input tokens exceed the configured limit of 272000 tokens.", 272_000),
        (
            400,
            {"error": {"message": "Provider error", "metadata": {"raw": "prompt is too long"}}},
            None,
        ),
        (400, {"type": "invalid_request_prompt_too_long", "code": "3059"}, None),
        (400, "Prompt too large for model with 32768 maximum context length", 32_768),
        (400, "Prompt 267060 > 262144 maximum context length", 262_144),
        (400, "Please reduce the length of the messages or completion.", None),
        (400, "prompt too long; exceeded max context length by 9 tokens", None),
        (413, {"error": {"type": "request_too_large"}}, None),
    ],
)
def test_an_overflow_is_raised_at_once_with_the_window_it_reveals(chat, status, body, window):
    error = chat.error(fail(status, body), fallbacks=["spare"])

    assert (error.code, error.context_window) == (Failure.OVERFLOW, window)
    assert [retry for _, _, retry in chat.heard.failures] == [None]


MAXIMUM = "This model's maximum context length is 20000 tokens"


@pytest.mark.parametrize(
    ("message", "lowered"),
    [
        ("input length and `max_tokens` exceed context limit: 15000 + 8000 > 20000", 5000),
        (f"{MAXIMUM}. However, you requested 23000 tokens (15000 in the messages, 8000 in", 5000),
        (
            f"'max_tokens' is too large: 8000. {MAXIMUM} and your request has 15000 input tokens",
            5000,
        ),
        (f"{MAXIMUM}. However, your prompt contains at least 12001 input tokens", 2000),
        ("max_tokens: 8000 > 4096, which is the maximum allowed number of output tokens", 4096),
    ],
)
def test_the_output_limit_is_lowered_where_the_error_blames_it(claude, message, lowered):
    claude.ask(fail(400, message), say("Hi"), max_output_tokens=8000)
    claude.ask(say("Hi"), max_output_tokens=8000)

    assert [sent.body["max_tokens"] for sent in claude.server.requests] == [8000, lowered, 8000]


def test_no_room_for_an_answer_is_an_overflow(claude):
    message = "input length and `max_tokens` exceed context limit: 19900 + 8000 > 20000"

    error = claude.error(fail(400, message), max_output_tokens=8000)

    assert (error.code, error.context_window) == (Failure.OVERFLOW, 20_000)


def test_rewording_has_an_end(claude):
    def one_less(request):
        return fail(400, f"9 > {request.body['max_tokens'] - 1}, which is the maximum allowed")

    claude.server.respond_with(one_less)
    claude.error()

    assert len(claude.server.requests) == 1 + RetryPolicy().rewordings


@pytest.mark.parametrize(("status", "code"), [(400, "content_filter"), (403, 403)])
def test_a_filtered_prompt_is_a_refusal_and_goes_to_no_other_model(chat, status, code):
    reply = chat.ask(fail(status, coded(code, "Your input was flagged.")), fallbacks=["spare"])

    assert (reply.stop, reply.refusal) == (Stop.REFUSAL, "Your input was flagged.")


@pytest.mark.parametrize(
    ("error", "retryable"),
    [
        ({"code": "image_too_large"}, False),
        ({"code": "data_residency_mismatch"}, False),
        ({"code": "server_error"}, True),
        ({"code": "tool_use_failed", "type": "invalid_request_error"}, True),
    ],
)
def test_an_error_inside_a_stream_is_retried_only_if_that_can_help(chat, error, retryable):
    assert chat.error(raw(sse({"error": error})), policy=ONCE).retryable is retryable


def test_a_model_that_takes_tools_only_under_responses_says_so(chat):
    message = "Function tools with reasoning_effort are not supported in /v1/chat/completions."

    assert chat.error(fail(400, message)).message.endswith("Give it the api openai-responses.")


def test_waits_double_up_to_a_cap_with_jitter(chat):
    policy = RetryPolicy(retries=5, first_wait_seconds=0.002, longest_wait_seconds=0.008)

    chat.ask(*[fail(503)] * 5, say("Hi"), policy=policy)

    for wait, ceiling in zip(chat.heard.waits, [0.002, 0.004, 0.008, 0.008, 0.008], strict=True):
        assert ceiling / 2 <= wait <= ceiling
    assert len(set(chat.heard.waits)) == 5


def test_each_model_gets_its_retries_and_the_last_error_is_raised(chat):
    error = chat.error(*[fail(503)] * 3, fail(404), *[fail(429)] * 3, fallbacks=["second", "third"])

    asked = [request.body["model"] for request in chat.server.requests]
    assert asked == [*["some-model"] * 3, "second", *["third"] * 3]
    announced = [retry and retry.endpoint.model for _, _, retry in chat.heard.failures]
    assert announced == [*asked[1:], None]
    assert error.code is Failure.RATE_LIMIT


def first_wait(chat, reply):
    class Announced(Exception):
        pass

    async def on_failure(attempt, error, retry):
        raise Announced(retry.in_seconds)

    heard = Heard()
    heard.on_failure = on_failure
    chat.server.script(reply)
    with pytest.raises(Announced) as raised:
        run(complete([chat.endpoint], prompt_of(), heard))
    return raised.value.args[0]


@pytest.mark.parametrize(
    ("message", "headers", "seconds"),
    [
        ("", {"Retry-After": "7"}, 7),
        ("", {"Retry-After": "7", "retry-after-ms": "6500"}, 6.5),
        ("Please retry in 12.5s.", {}, 12.5),
        ("", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        *[("", {"Retry-After": nonsense}, 0) for nonsense in ("soon", "-5", "nan", "inf")],
    ],
)
def test_retry_after_is_honoured(chat, message, headers, seconds):
    assert seconds < first_wait(chat, fail(429, message, headers)) <= seconds + 0.001


@pytest.mark.parametrize(("status", "said"), [(500, "false"), (429, "false"), (400, "true")])
def test_the_server_s_word_on_retrying_outranks_its_status(chat, status, said):
    error = chat.error(fail(status, headers={"X-Should-Retry": said}), policy=ONCE)

    assert error.retryable is (said == "true")


def test_retry_after_may_be_a_date(chat):
    date = formatdate(time.time() + 55, usegmt=True)

    assert 25 < first_wait(chat, fail(503, headers={"Retry-After": date})) < 56


def test_too_long_a_wait_goes_to_the_fallback(chat):
    reply = chat.ask(fail(429, headers={"Retry-After": "3600"}), say("Hi"), fallbacks=["spare"])

    assert (reply.attempt.endpoint.name, chat.heard.waits) == ("spare", [0])


def test_a_refused_key_is_read_again_and_each_incident_gets_every_wait(chat):
    keys = (f"key-{number}" for number in range(1, 100))

    async def reread_key():
        return next(keys)

    policy = RetryPolicy(auth_waits_seconds=(0.001, 0.002, 0.004))
    reply = chat.ask(*[fail(401)] * 3, say("Hi"), reread_key=reread_key, policy=policy)
    assert (reply.parts, chat.heard.waits) == ([Text("Hi")], [0.001, 0.002, 0.004])
    sent = [request.headers["Authorization"].split()[1] for request in chat.server.requests]
    assert sent == [KEY, "key-1", "key-2", "key-3"]

    error = chat.error(*[fail(401)] * 4, reread_key=reread_key, policy=policy)
    assert (error.code, chat.heard.waits) == (Failure.AUTH, [0.001, 0.002, 0.004])


def test_the_first_wait_after_a_refused_key_is_a_second(chat, monkeypatch):
    monkeypatch.setattr("agents.providers.retry.POLICY", RetryPolicy())

    assert first_wait(chat, fail(401)) == 1


@pytest.mark.parametrize("padding", [0, 580])
def test_a_key_that_the_server_repeats_is_not_passed_on(chat, padding):
    error = chat.error(fail(403, "x" * padding + f"Bad key:{KEY}"))

    assert KEY[:4] not in error.message


def test_a_key_that_cannot_be_a_header_is_not_sent(chat):
    error = chat.error(api_key="secret\r\nX-Other: 1")

    assert (error.code, chat.server.requests) == (Failure.AUTH, [])
    assert "secret" not in error.message


def test_a_huge_error_makes_a_short_message(chat):
    assert len(chat.error(fail(400, b"word " * 1_000_000)).message) < 800


def test_a_redirect_is_not_followed(chat):
    error = chat.error(fail(307, b"", {"Location": chat.server.tool_url("elsewhere")}))

    assert "Redirects are not followed" in error.message
    assert chat.server.effects == []


def test_a_server_that_is_down_is_retried_and_then_left_for_the_fallback(chat):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down = replace(chat.endpoint, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        chat.server.script(say("Hi"))
        heard = Heard()
        reply = run(complete([down, chat.endpoint], prompt_of(), heard))

    assert (heard.codes, reply.parts) == ([Failure.UNREACHABLE] * 3, [Text("Hi")])


def test_a_connection_closed_before_any_answer_is_a_failure_only_the_second_time(chat):
    chat.ask(HangUp(), say("Hi"))
    assert chat.heard.codes == []

    chat.ask(HangUp(), HangUp(), say("Hi"))
    assert chat.heard.codes == [Failure.UNREACHABLE]


def test_a_private_address_needs_the_operator(chat):
    error = chat.error(allow_private=False)

    assert "private or local address" in error.message
    assert (len(chat.heard.failures), chat.server.requests) == (1, [])


@pytest.mark.parametrize("url", ["", "no-scheme", "ftp://user:secret@", "http://[secret"])
def test_a_bad_base_url_is_named_as_the_cause(chat, url):
    with pytest.raises(ModelError, match="base URL is not") as raised:
        chat.ask(base_url=url)

    assert "secret" not in raised.value.message
