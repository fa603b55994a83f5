"""Keeps one person from overwriting a change that they have not seen."""

from dataclasses import asdict
from json import dumps
from typing import Any

from django.utils.crypto import salted_hmac

from signoff.errors import Problem

ANY = "*"


class Stale(Problem):
    status = 412

    def __init__(self, what: str, *, removed: bool = False) -> None:
        super().__init__(
            "stale_version",
            f"Someone {'removed' if removed else 'changed'} {what} after you read it.",
        )


def version_of(*content: Any) -> str:
    """Keyed, because the content may include a secret that a plain hash would let people guess."""
    text = dumps(content, default=asdict)
    return salted_hmac("signoff.version", text, algorithm="sha256").hexdigest()[:24]


def require_version(expected: str | None, current: str | None, what: str) -> None:
    """``current`` is None for what is gone. Without an expectation, anything will do."""
    if expected not in (None, ANY, current):
        raise Stale(what, removed=current is None)
