"""Server-sent events that carry JSON."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import orjson

Event = dict[str, Any]

# Stands for ``data: [DONE]``. Compare by identity.
DONE: Event = {}

EVENT_BYTES = 16 * 1024 * 1024
STRAY_BYTES = 64 * 1024


def parse_json(data: bytes) -> Any:
    """Also takes what orjson refuses and servers send: lone surrogates, bad UTF-8 and NaN."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        try:
            return json.loads(data.decode(errors="replace"), strict=False)
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None


class EventParser:
    """Takes bytes in pieces of any size. A ``ValueError`` means that an event is damaged."""

    def __init__(self) -> None:
        # Lines outside any event. Some servers drop a bare error object into a stream.
        self.stray = bytearray()
        self._line = bytearray()
        self._data = bytearray()
        self._name = b""
        self._after_carriage_return = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        for line in self._lines(chunk):
            if not line:
                event = self._end_event()
            elif line.startswith(b"data:"):
                event = self._add_data(line[5:])
            else:
                event = self._other_line(line)
            if event is not None:
                yield event
        if len(self._line) + len(self._data) > EVENT_BYTES:
            raise ValueError(f"an event is longer than {EVENT_BYTES:,} bytes")

    def close(self) -> Iterator[Event]:
        """The last event, if the stream ended without a line break."""
        return self.feed(b"\r\r")

    def _lines(self, chunk: bytes) -> list[bytes]:
        if self._after_carriage_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_carriage_return = chunk.endswith(b"\r")
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        return lines

    def _add_data(self, data: bytes) -> Event | None:
        # A line that is whole JSON is an event at once: not every server sends the blank line.
        if not self._data:
            try:
                return self._event(parse_json(data))
            except ValueError:
                if data.strip() == b"[DONE]":
                    return DONE
        self._data += data + b"\n"
        return None

    def _end_event(self) -> Event | None:
        event = None
        if self._data:
            data = bytes(self._data).strip()
            self._data.clear()
            is_json = data.startswith((b"{", b"["))
            event = self._event(parse_json(data) if is_json else data.decode(errors="replace"))
        self._name = b""
        return event

    def _other_line(self, line: bytes) -> Event | None:
        field, _, value = line.removeprefix(BOM_UTF8).partition(b":")
        if field == b"event":
            self._name = value.strip()
        elif field in (b"data", b"error"):
            # Older llama.cpp servers put an error in a field of that name.
            self._name = field if field == b"error" else self._name
            return self._add_data(value)
        elif field not in (b"", b"id", b"retry"):
            self.stray += (line + b"\n")[: STRAY_BYTES - len(self.stray)]
        return None

    def _event(self, value: Any) -> Event | None:
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if self._name == b"error":
            return {"error": value or "unknown error"}
        return value if isinstance(value, dict) else None
