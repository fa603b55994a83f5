"""Reading an export, or a key, as a shell or an editor may have saved it."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from signoff.errors import Invalid
from signoff.text import decode_text

LINE_CHARACTERS = 256 * 2**20
_KEY = re.compile(r"[0-9a-f]{64}")

Line = tuple[int, dict[str, Any]]  # Its number, and what it holds.


class Broken(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")
        self.line = line


def read_lines(file: io.BufferedReader) -> Iterator[Line]:
    wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", "replace") as text:
        for number, line in enumerate(iter(partial(text.readline, LINE_CHARACTERS), ""), 1):
            if len(line) == LINE_CHARACTERS:
                raise Broken(number, f"A line has fewer than {LINE_CHARACTERS:,} characters.")
            if line.strip():
                yield number, _parse(number, line)


def read_key(key_or_path: str) -> str:
    text = key_or_path
    if not _KEY.fullmatch(text.strip().lower()) and os.path.exists(key_or_path):
        with open(key_or_path, "rb") as file:
            text = decode_text(file.read(1024))
    if not _KEY.fullmatch(key := text.strip().lower()):
        detail = "--key takes the 64 characters that `signoff audit key` prints, or a file of them."
        raise Invalid("invalid_key", detail)
    return key


def _parse(number: int, line: str) -> dict[str, Any]:
    try:
        value = _decoder.decode(line)
    except (ValueError, RecursionError) as error:
        if line.startswith(("seq,at,", "seq;at;")):
            raise Broken(number, "This is CSV. Only an export in JSON Lines is signed.") from None
        cause = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
        raise Broken(
            number, f"This line was altered or cut off. It is not JSON: {cause}."
        ) from None
    if not isinstance(value, dict):
        raise Broken(number, "This is neither an entry nor a head. Each is one object on one line.")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Otherwise a reader could be shown the first of two values, while the last is verified."""
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a key is repeated")
    return value


_decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
