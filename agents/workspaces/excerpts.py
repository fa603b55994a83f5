"""A range of lines from a text of any size."""

import time
from typing import TextIO

from signoff.errors import Invalid

SEEK_SECONDS = 30
_CHUNK_CHARACTERS = 256 * 1024

EMPTY = "[The file is empty.]"
MORE_LINES = "[Lines {first:,} to {last:,}. There are more: read on with offset={next}.]"
MORE_OF_LINE = "\n[Line {line:,} goes on: read on with offset={line}, column={column}.]"


def excerpt(text: TextIO, *, offset: int, column: int, limit: int | None, room: int) -> str:
    """Whole lines within ``room`` characters, and where to read on. It counts from 1."""
    start = _skip(text, offset, column)
    window = (start + text.read(max(room + 1 - len(start), 0)))[: room + 1]
    if not window:
        return EMPTY
    lines = window[:room].split("\n")[:-1]
    if len(window) <= room and (limit is None or window[:-1].count("\n") < limit):
        return window
    if not lines:
        return window[:room] + MORE_OF_LINE.format(line=offset, column=column + room)
    shown = lines[:limit]
    last = offset + len(shown) - 1
    return "\n".join([*shown, MORE_LINES.format(first=offset, last=last, next=last + 1)])


def _skip(text: TextIO, offset: int, column: int) -> str:
    """Return what has already been read of the text from that place on."""
    deadline = time.monotonic() + SEEK_SECONDS

    def next_chunk() -> str:
        if time.monotonic() > deadline:
            raise Invalid("too_far", f"That place is not reached within {SEEK_SECONDS} seconds.")
        return text.read(_CHUNK_CHARACTERS)

    line, chunk = 1, next_chunk()
    if not chunk:
        return ""
    while (ends := chunk.count("\n")) < offset - line:
        line += ends
        if not (following := next_chunk()):
            raise _past_the_end(line - chunk.endswith("\n"))
        chunk = following
    chunk = chunk.split("\n", offset - line)[-1] or next_chunk()
    if not chunk:
        raise _past_the_end(offset - 1)
    ahead = column - 1
    while chunk and len(chunk) <= ahead and "\n" not in chunk:
        ahead, chunk = ahead - len(chunk), next_chunk()
    if not chunk or "\n" in chunk[:ahead]:
        raise Invalid("past_the_end", f"Line {offset:,} ends before column {column:,}.")
    return chunk[ahead:]


def _past_the_end(lines: int) -> Invalid:
    return Invalid("past_the_end", f"That offset is past the end. The last line is {lines:,}.")
