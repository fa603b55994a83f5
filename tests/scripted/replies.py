"""What a script is made of. No reply here knows the wire format that will carry it."""

import asyncio
import json
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field


class Hold:
    """Stops a reply or a tool half way, until the test lets it go on."""

    def __init__(self):
        self.reached = threading.Event()
        self.dropped = threading.Event()
        self._released = Future()

    def release(self):
        if not self._released.done():
            self._released.set_result(None)

    async def pause(self):
        self.reached.set()
        try:
            await asyncio.shield(asyncio.wrap_future(self._released))
        except asyncio.CancelledError:
            self.dropped.set()
            raise


@dataclass(frozen=True)
class Answer:
    """A streamed reply.

    ``hold``, ``cut`` and ``error`` act half way: after ``text[: len(text) // 2]``, or, with no
    text, after the calls and before the stream says that it is finished.
    """

    text: str = ""
    calls: tuple = ()
    # The provider's ids for the calls. Fresh ones by default.
    ids: tuple = ()
    reasoning: str = ""
    refusal: str | None = None
    # A ``Search`` by the provider.
    search: object = None
    # "done", "length", or Anthropic's "pause".
    stop: str = "done"
    # Input tokens (the cached ones included), output tokens and cached tokens, or None.
    usage: tuple | None = (100, 20, 0)
    hold: Hold | None = None
    # Drop the connection.
    cut: bool = False
    # End with an error event of this type, such as "overloaded_error".
    error: str = ""


@dataclass(frozen=True)
class Fail:
    status: int
    body: object
    headers: dict


class HangUp:
    """Close the connection before any answer."""


@dataclass(frozen=True)
class Raw:
    """Bytes under status 200. ``hold``, ``cut`` and ``repeat`` act after the last chunk."""

    chunks: tuple
    content_type: str = "text/event-stream"
    hold: Hold | None = None
    cut: bool = False
    # Sent again and again until the client leaves.
    repeat: bytes = b""
    headers: dict = field(default_factory=dict)


def say(text, **options):
    return Answer(text=text, **options)


def call(name, arguments=None, *, id=None, **options):
    """``arguments`` is a dictionary, or a string that is sent as it is, broken or not."""
    return calls((name, arguments), ids=() if id is None else (id,), **options)


def calls(*pairs, **options):
    written = tuple(
        (name, arguments if isinstance(arguments, str) else json.dumps(arguments or {}))
        for name, arguments in pairs
    )
    return Answer(calls=written, **options)


def refuse(explanation, **options):
    return Answer(refusal=explanation, **options)


def fail(status, body="Scripted failure.", headers=None):
    """A string becomes the message of an error object. Bytes and JSON values go as they are."""
    if isinstance(body, str):
        body = {"type": "error", "error": {"message": body}}
    return Fail(status, body, headers or {})


def raw(*chunks, **options):
    return Raw(chunks, **options)


def sse(*events):
    """JSON values, or strings such as "[DONE]", as server-sent events for ``raw``."""
    lines = []
    for event in events:
        if isinstance(event, dict) and "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
    return "".join(lines).encode()
