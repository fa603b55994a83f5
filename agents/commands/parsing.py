"""Reading what a person typed. Nothing here looks at the database or at a file."""

import re
import unicodedata
from typing import NamedTuple

# Reaches a skill whose name a command has too.
SKILL_PREFIX = "skill:"

_SLASH = re.compile(rf"\s*/((?:{SKILL_PREFIX})?[\w-]{{1,64}})(?!\S)", re.IGNORECASE)


class Slash(NamedTuple):
    name: str
    argument: str


def read_slash(text: str) -> Slash | None:
    """The name must be the whole first word, which a path's first folder is not."""
    if match := _SLASH.match(text):
        return Slash(unicodedata.normalize("NFKC", match[1]).lower(), text[match.end() :].strip())
    return None
