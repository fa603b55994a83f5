"""Markdown that someone is asked to approve, rendered so that none of its words go unseen.

Links, images, entities and escapes stay as they were typed, and invisible characters are named.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it.token import Token

from signoff.formats.invisible import spelled_out
from signoff.markdown.rendering import (
    MAX_TABLE_CELLS,
    language_of,
    make_parser,
    most_cells,
    to_html,
)

_PARSER = make_parser("table").disable(["link", "image", "autolink", "linkify", "entity", "escape"])
_WITHIN_A_LINE = re.compile(r"[^\t\n]+")
_MARKUP = re.compile(r"[\s#*_+>|:`~=.)-]")


@lru_cache(maxsize=64)
def render_exactly(text: str) -> SafeString:
    """Markdown drops some text, such as a row's surplus cells. Then it is all shown as typed."""
    text = _WITHIN_A_LINE.sub(lambda run: spelled_out(run[0]), text.replace("\r\n", "\n"))
    if most_cells(text) <= MAX_TABLE_CELLS:
        tokens = _PARSER.parse(text)
        if _MARKUP.sub("", "".join(_shown(tokens))) == _MARKUP.sub("", text):
            return to_html(tokens)
    return format_html('<p class="as-typed">{}</p>', text)


def _shown(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        if token.children:
            yield from _shown(token.children)
        else:
            yield language_of(token) if token.type == "fence" else token.info  # An item's number.
            yield token.content
