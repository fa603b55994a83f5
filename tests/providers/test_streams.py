"""What holds for the stream of every wire format."""

import asyncio
from decimal import Decimal

import pytest

from agents.providers import stream
from agents.providers.draft import UNEXPLAINED_REFUSAL
from agents.providers.retry import RetryPolicy, complete
from agents.providers.types import Deadlines, Failure, Prices, Stop, Text, ToolCall, Usage
from tests.providers.harness import Heard, as_history, prompt_of, recording, run
from tests.scripted import Hold, call, calls, raw, refuse, say, sse

ONCE = RetryPolicy(retries=0)


def test_text_and_reasoning_stream_and_are_counted(model):
    reply = model.ask(
        say("It is rainy in Paris.", reasoning="Look outside.", usage=(1000, 50, 400)),
        prices=Prices(Decimal(2), Decimal(10), Decimal("0.5")),
    )

    assert [part.text for part in reply.parts] == ["Look outside.", "It is rainy in Paris."]
    assert "".join(model.heard.text) == "It is rainy in Paris."
    assert "".join(model.heard.reasoning) == "Look outside."
    assert reply.stop is Stop.DONE
    assert reply.attempt.usage == Usage(1000, 50, 400)
    assert reply.attempt.cost == Decimal("0.0019")
    assert reply.attempt.first_token_ms <= reply.attempt.duration_ms


def test_missing_usage_is_unknown_not_zero(model):
    reply = model.ask(say("Hi", usage=None), prices=Prices(Decimal(1), Decimal(1)))

    assert (reply.attempt.usage, reply.attempt.cost) == (None, None)


def test_calls_go_round_with_their_results(model):
    reply = model.ask(calls(("a", {"z": 1, "b": 2}), ("b", ""), text="On it.", ids=("x", "x")))
    model.ask(say("Done."), prompt=prompt_of("Go", as_history(reply), tail="It is Monday."))

    assert reply.parts == [
        Text("On it."),
        ToolCall("x", "a", '{"z": 1, "b": 2}'),
        ToolCall("x", "b", "{}"),
    ]
    assert model.sent.messages == [
        ("user", "Go"),
        ("assistant", "On it."),
        *[("tool", "rainy")] * 2,
    ]
    assert (model.sent.instructions, model.sent.tail) == ("Be brief.", "It is Monday.")
    assert model.sent.tools == ["get_weather"]


def test_cut_off_arguments_come_back_as_they_were(model):
    reply = model.ask(call("a", '{"city": "Par', id="x", stop="length"))

    assert (reply.parts, reply.stop) == ([ToolCall("x", "a", '{"city": "Par')], Stop.LENGTH)


def test_a_call_cut_off_before_its_arguments_is_not_a_call_without_any(model):
    reply = model.ask(calls(("list_all", ""), ("delete_all", ""), stop="length"))

    assert [part.name for part in reply.parts] == ["list_all"]


@pytest.mark.parametrize(
    ("given", "shown"), [("Not that.", "Not that."), ("", UNEXPLAINED_REFUSAL)]
)
def test_a_refusal_is_explained_and_runs_nothing(model, given, shown):
    reply = model.ask(refuse(given, calls=(("a", "{}"),)))

    assert (reply.stop, reply.refusal, reply.parts) == (Stop.REFUSAL, shown, [])


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (say("Half of this.", cut=True), Failure.BROKEN_STREAM),
        (say("Half of this.", error="overloaded_error"), Failure.OVERLOADED),
        (say("Half of this.", error="rate_limit_exceeded"), Failure.RATE_LIMIT),
    ],
)
def test_a_stream_that_fails_half_way_is_discarded_and_retried(model, broken, code):
    reply = model.ask(broken, say("Whole."))

    assert reply.parts == [Text("Whole.")]
    assert (model.heard.codes, model.heard.voided) == ([code], ["Half o"])


def test_whole_calls_in_an_unfinished_stream_are_not_returned(model):
    assert model.error(call("a", {}, cut=True), policy=ONCE).code is Failure.BROKEN_STREAM


def test_a_final_error_in_a_stream_is_not_retried(model):
    error = model.error(say("Half", error="invalid_request_error"))

    assert (error.code, len(model.server.requests)) == (Failure.BAD_REQUEST, 1)


@pytest.mark.parametrize(
    "event",
    [
        b'error: {"code": 503, "message": "Loading"}\n\n',
        b"event: error\ndata: Loading\n\n",
        b'data: {"error": "Loading"}\n\n',
        b'data: {"object": "error", "message": "Loading", "code": 503}\n\n',
        b'[{\n  "error": {\n    "code": 503,\n    "message": "Loading"\n  }\n}]',
    ],
)
def test_an_error_under_status_200_is_found_in_any_wrapping(model, event):
    error = model.error(raw(event), policy=ONCE)

    assert error.code is Failure.OVERLOADED
    assert "(Loading)" in error.message


def test_a_web_page_is_not_mistaken_for_a_broken_stream(model):
    error = model.error(raw(b"<html>Sign in</html>", content_type="text/html"))

    assert (error.code, len(model.server.requests)) == (Failure.BAD_REQUEST, 1)
    assert "text/html" in error.message


def test_unstorable_characters_are_replaced_and_a_split_emoji_survives(model):
    async def release_at_half_way():
        model.server.script(say("a\x00\ud83d\ude00\ud83db", hold=hold))
        heard.on_text = lambda text: (heard.text.append(text), hold.release())
        return await complete([model.endpoint], prompt_of(), heard)

    hold, heard = Hold(), Heard()
    reply = run(release_at_half_way())

    assert heard.text == ["a\ufffd", "😀\ufffdb"]
    assert reply.parts == [Text("a\ufffd😀\ufffdb")]


@pytest.mark.parametrize("ping", [b": keep-alive\n\n", sse({"type": "ping"}), sse({"choices": []})])
def test_pings_do_not_put_off_the_first_token_deadline(model, ping):
    deadlines = Deadlines(first_token_seconds=0.05)
    error = model.error(raw(repeat=ping), deadlines=deadlines, policy=ONCE)

    assert (error.code, error.retryable) == (Failure.TIMEOUT, True)
    assert "no answer after 0.05 s" in error.message


def test_pings_do_not_put_off_the_progress_deadline(chat):
    word = sse({"choices": [{"delta": {"content": "Hi"}}]})
    empty = sse({"choices": [{"delta": {"content": ""}}]})
    deadlines = Deadlines(progress_seconds=0.05)

    error = chat.error(raw(word, repeat=empty), deadlines=deadlines, policy=ONCE)

    assert "stalled for 0.05 s" in error.message


def test_an_endless_answer_meets_the_total_deadline_and_is_not_retried(chat):
    word = sse({"choices": [{"delta": {"content": "and "}}]})
    error = chat.error(raw(repeat=word), deadlines=Deadlines(total_seconds=0.1))

    assert "not finished after 0.1 s" in error.message
    assert len(chat.heard.failures) == 1


@pytest.mark.parametrize(
    ("limit", "filler"),
    [
        ("REPLY_CHARACTERS", sse({"choices": [{"delta": {"content": "x" * 5000}}]})),
        ("STREAM_BYTES", b": " + b"x" * 5000 + b"\n"),
    ],
    ids=["content", "bytes"],
)
def test_a_reply_has_a_largest_size(chat, monkeypatch, limit, filler):
    monkeypatch.setattr(stream, limit, 20_000)

    assert "too long" in chat.error(raw(repeat=filler)).message


def test_a_cancel_closes_the_connection(model):
    async def cancel_half_way():
        task = asyncio.create_task(complete([model.endpoint], prompt_of(), heard))
        heard.on_text = lambda text: task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await asyncio.to_thread(hold.dropped.wait, 20)

    hold, heard = Hold(), Heard()
    model.server.script(say("A long answer.", hold=hold))

    assert run(cancel_half_way())
    assert heard.failures == []


def test_a_listener_s_own_error_is_not_blamed_on_the_model(model):
    heard = Heard()
    heard.on_text = lambda text: {}[text]
    model.server.script(say("Hi"))

    with pytest.raises(KeyError):
        run(complete([model.endpoint], prompt_of(), heard))


def test_one_connection_serves_round_after_round(model):
    async def three_rounds():
        for _ in range(3):
            await complete([model.endpoint], prompt_of(), Heard())

    model.server.respond_with(lambda request: say("Hi"))
    run(three_rounds())

    assert len({request.peer for request in model.server.requests}) == 1


PARIS = [("get_weather", '{"city": "Paris"}')]
CAPITAL = ["The capital of France is Paris. Paris"]


@pytest.mark.parametrize(
    ("format", "name", "parts", "stop", "usage"),
    [
        ("chat", "llamacpp-chat-toolcall", PARIS, Stop.DONE, Usage(269, 31)),
        ("chat", "llamacpp-chat-after-tool", ["The result is: rainy"], "done", Usage(313, 6, 257)),
        (
            "chat",
            "llamacpp-chat-toolcall-truncated",
            [("get_weather", '{"city": "Paris"')],
            Stop.LENGTH,
            Usage(269, 23, 268),
        ),
        ("chat", "ollama-chat-text", ["The capital of France is Paris."], Stop.LENGTH, None),
        ("responses", "llamacpp-responses-text", CAPITAL, Stop.DONE, Usage(16, 8, 1)),
        ("responses", "llamacpp-responses-toolcall", PARIS, Stop.DONE, Usage(269, 31, 268)),
        ("claude", "llamacpp-messages-text", CAPITAL, Stop.LENGTH, Usage(16, 8, 15)),
        ("claude", "llamacpp-messages-toolcall", PARIS, Stop.DONE, Usage(269, 31, 268)),
    ],
)
def test_recordings_of_real_servers_are_read(request, format, name, parts, stop, usage):
    reply = request.getfixturevalue(format).ask(raw(recording(f"{name}.sse")))

    read = [p.text if isinstance(p, Text) else (p.name, p.arguments) for p in reply.parts]
    assert (read, reply.stop, reply.attempt.usage) == (parts, stop, usage)
