"""Numbers of tokens as people type and read them."""

import re
from decimal import Decimal

from agents.goals.actions import MAX_TOKENS
from signoff.errors import Invalid
from signoff.text import shorten

_AMOUNT = re.compile(r"([0-9]{1,3}(?:[,_ ][0-9]{3})+|[0-9]+(?:\.[0-9]+)?) ?([km]?)(?: tokens)?")
_UNITS = {"": 1, "k": 10**3, "m": 10**6}
_LONGEST = 30


def read_tokens(text: str) -> int | None:
    """Such as 200k, 1.5M or 200,000. None if it is no such thing."""
    match = _AMOUNT.fullmatch(text.lower()) if len(text) <= _LONGEST else None
    if match is None:
        return None
    tokens = Decimal(re.sub("[,_ ]", "", match[1])) * _UNITS[match[2]]
    # To some, 200.000 is two hundred thousand.
    is_plain = match[2] or "." not in match[1]
    return int(tokens) if is_plain and 1 <= tokens <= MAX_TOKENS else None


def checked_tokens(text: str, field: str) -> int:
    if tokens := read_tokens(text):
        return tokens
    detail = f"{field}: {shorten(text, _LONGEST)!r} is no number of tokens. Write 200k or 1.5M."
    raise Invalid("invalid_field", detail, field=field)


def show_tokens(tokens: int) -> str:
    """To three digits, rounded down so that a budget never looks spent before it is."""
    digits = str(tokens)
    rounded = int(digits[:3].ljust(len(digits), "0"))
    unit = "M" if tokens >= _UNITS["m"] else "k" if tokens >= _UNITS["k"] else ""
    return f"{rounded / _UNITS[unit.lower()]:,.10g}{unit}"
