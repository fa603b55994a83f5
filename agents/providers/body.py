"""A request's body as bytes."""

import json
from typing import Any

import orjson

from signoff.text import clean_text


class RawJson:
    """JSON text that goes into a body as it is: unparsed, with its keys in their order."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def dump_body(body: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(body, default=lambda raw: orjson.Fragment(raw.text))
    except orjson.JSONEncodeError:
        # orjson refuses lone surrogates, and integers beyond 64 bits, as in a schema's maximum.
        text = json.dumps(
            body,
            ensure_ascii=False,
            separators=(",", ":"),
            default=lambda raw: json.loads(raw.text),
        )
        return clean_text(text).encode()
