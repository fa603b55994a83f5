"""A request's body as bytes."""

import json
from typing import Any

import orjson

from signoff.text import clean_text


def dump_body(body: dict[str, Any]) -> bytes:
    """An ``orjson.Fragment`` in the body goes in as it is: unparsed, with its keys in order."""
    try:
        return orjson.dumps(body)
    except orjson.JSONEncodeError:
        # orjson refuses lone surrogates, and integers beyond 64 bits, as in a schema's maximum.
        text = json.dumps(
            body,
            ensure_ascii=False,
            separators=(",", ":"),
            default=lambda fragment: json.loads(orjson.dumps(fragment)),
        )
        return clean_text(text).encode()
