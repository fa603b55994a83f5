"""Putting other people's text into a Markdown file, for whichever program will show it.

None of it may run, load anything, or pass for a line of the transcript itself.
"""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

PARSED_CHARACTERS = 50_000

_LINE_END = re.compile(r"\r\n?|\n")
_SPECIAL = re.compile(r"[\\`*\[\]<>&#|~$]|(?<![^\W_])_|_(?![^\W_])")
_SAFE_LINK = re.compile("(https?|mailto):", re.IGNORECASE)
_RISKY = re.compile(r"<[A-Za-z/!?]|!\[|\]:")


def inline(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def verbatim(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def as_written(markdown: str) -> str:
    """A quotation, which ends whatever the text leaves open. Verbatim if that is not enough."""
    quotation = "\n".join(f"> {line}" if line else ">" for line in _LINE_END.split(markdown))
    harmless = len(markdown) <= PARSED_CHARACTERS and _is_harmless(quotation)
    return quotation if harmless else verbatim(markdown, "markdown")


class _Credulous(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True


# HTML, images and definitions of links stay in the text, where ``_RISKY`` sees them.
_PARSER = _Credulous("commonmark", {"html": False}).disable("reference")


def _is_harmless(markdown: str) -> bool:
    if not (_RISKY.search(markdown) or "](" in markdown):
        return True
    return not any(map(_is_risky, _with_children(_PARSER.parse(markdown))))


def _with_children(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()


def _is_risky(token: Token) -> bool:
    """Only a block of code is trusted to hold anything. Programs disagree on where a span ends."""
    if token.type == "link_open":
        return not _SAFE_LINK.match(str(token.attrs["href"]))
    return token.type == "inline" and bool(_RISKY.search(token.content))
