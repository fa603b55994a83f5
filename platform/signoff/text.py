"""Text and JSON from outside, made fit to store and to send on."""

import codecs
import json
import math
import re
from contextlib import suppress
from decimal import Decimal
from io import BytesIO
from typing import Any, NoReturn

import orjson
from django.conf import settings

from signoff.formats.encodings import guess_encoding, read_mark

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_STRING_OR_BRACKET = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]', re.DOTALL)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def clean_text(text: str) -> str:
    """Replace NUL and lone surrogates, which PostgreSQL and UTF-8 cannot hold."""
    if "\x00" not in text and (text.isascii() or not _UNSTORABLE.search(text)):
        return text
    # The round trip joins the halves of a pair that arrived in separate chunks.
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return joined.replace("\x00", "\ufffd")


def clean_json(value: Any) -> Any:
    """Apply ``clean_text`` to every string and key."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, dict):
        return {clean_text(key): clean_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clean_json(item) for item in value]
    return value


def decode_text(data: bytes, charset: str | None = None) -> str:
    """Read bytes by their byte-order mark, their declared charset, as UTF-8 or as Windows-1252."""
    if marked := read_mark(data):
        name, mark = marked
        return data.removeprefix(mark).decode(name, "replace")
    if charset:
        with suppress(LookupError, ValueError):
            return data.decode(charset)
    # No limit at which bytes are cut is lower than this.
    name = guess_encoding(BytesIO(data), may_be_cut=len(data) >= 4096)
    return codecs.getincrementaldecoder(name)("replace").decode(data)


def load_json(text: str) -> Any:
    """Parse strict JSON within the nesting limit. A ``ValueError`` says what is wrong."""
    _check_nesting(text, settings.LIMITS.nesting)
    return clean_json(json.loads(text, parse_constant=_refuse_number, parse_float=_finite))


def dump_json(value: Any) -> str:
    """Compact JSON that keeps the order of keys and integers of any size."""
    return _COMPACT.encode(value)


def dump_json_quickly(value: Any) -> str:
    """For clean values only. Unlike ``dump_json``, it may spell a number in another way."""
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # An integer beyond 64 bits.
        return dump_json(value)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def file_size(size_bytes: int) -> str:
    for unit, power in (("GB", 3), ("MB", 2), ("KB", 1)):
        if size_bytes >= 1024**power:
            return f"{size_bytes / 1024**power:,.1f}".removesuffix(".0") + f" {unit}"
    return "1 byte" if size_bytes == 1 else f"{size_bytes:,} bytes"


def dollars(amount: float | Decimal) -> str:
    """Only nothing at all reads as zero."""
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def _check_nesting(text: str, limit: int) -> None:
    if text.count("[") + text.count("{") <= limit:
        return
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(text):
        first = text[match.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > limit:
            raise ValueError(f"nested more than {limit} levels deep")


def _finite(literal: str) -> float:
    number = float(literal)
    return number if math.isfinite(number) else _refuse_number(literal)


def _refuse_number(literal: str) -> NoReturn:
    raise ValueError(f"{shorten(literal, 30)} is not a finite number")
