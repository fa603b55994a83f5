"""Characters that draw nothing or change direction, named so that a reader cannot miss them."""

import json
import re
from collections.abc import Callable

_BEYOND_PLAIN = re.compile(r"[^\t\n -~]")
# Unicode files these under letters, marks and symbols, but they draw nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U000e0100-\U000e01ef]"
)


def spelled_out(text: str) -> str:
    """For one line of plain text, so tabs and line breaks are named too."""
    return "".join(c if _is_visible(c) else f"⟨U+{ord(c):04X}⟩" for c in text)


def escape_hidden(text: str) -> str:
    """Write them as JSON escapes."""
    return replace_hidden(text, lambda character: json.dumps(character)[1:-1])


def replace_hidden(text: str, name: Callable[[str], str]) -> str:
    """Tabs and line feeds stay."""
    return _BEYOND_PLAIN.sub(lambda m: m[0] if _is_visible(m[0]) else name(m[0]), text)


def _is_visible(character: str) -> bool:
    return character.isprintable() and not _BLANK.match(character)
