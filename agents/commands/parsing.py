"""Reading what a person typed. Nothing here looks at the database or at a file."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

# Reaches a skill whose name a command has too.
SKILL_PREFIX = "skill:"

_SLASH = re.compile(rf"\s*/((?:{SKILL_PREFIX})?[\w-]{{1,64}})(?!\S)", re.IGNORECASE)
# What can begin a command. "!!!", "!=" and a Markdown image cannot.
_LINE = re.compile(r"""![ \t]*([\w./~$({"'].*)""", re.DOTALL)
# Code is matched only so that what is in it is passed over.
_MENTION = re.compile(
    r"""```.*?(?:```|\Z) | `[^`\n]*`
    | (?<![\w@./\\+=-]) @
      (?: ["\u201c]([^"\u201c\u201d\n]{1,1000})["\u201d] | ([^\s`]{1,1000}) )""",
    re.DOTALL | re.VERBOSE,
)
_MOST_MARKS = 4


class Slash(NamedTuple):
    name: str
    argument: str


def read_slash(text: str) -> Slash | None:
    """The name must be the whole first word, which a path's first folder is not."""
    if match := _SLASH.match(text):
        return Slash(unicodedata.normalize("NFKC", match[1]).lower(), text[match.end() :].strip())
    return None


def read_line(text: str) -> str | None:
    """The command in ``!command``. Even a space in front makes it a message."""
    return match[1].strip() if (match := _LINE.match(text)) else None


def read_mentions(text: str) -> Iterator[tuple[str, ...]]:
    """For each ``@``, the paths that it may mean, from the longest on."""
    if "@" in text:
        for match in _MENTION.finditer(text):
            if match[1] or match[2]:
                yield (match[1],) if match[1] else tuple(_without_marks(match[2]))


def mention_of(path: str) -> str:
    return f'@"{path}"' if re.search(r"[\s`]", path) else f"@{path}"


def _without_marks(word: str) -> Iterator[str]:
    """Punctuation at its end may belong to the name, or to the sentence."""
    yield word
    for _ in range(min(_MOST_MARKS, len(word) - 1)):
        if not unicodedata.category(word[-1]).startswith("P"):
            return
        yield (word := word[:-1])
