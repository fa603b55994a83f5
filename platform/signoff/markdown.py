"""A model's Markdown as HTML that runs nothing and loads nothing.

The parser passes no HTML through. The sanitiser behind it is a second, independent guard.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

HIGHLIGHTED_CHARACTERS = 10_000
MAX_TABLE_CELLS = 10_000
_SCHEMES = {"http", "https", "mailto"}
_SAFE_LINK = re.compile(f"({'|'.join(_SCHEMES)}):", re.IGNORECASE)
_FORMATTER = HtmlFormatter[str](nowrap=True)


@lru_cache(maxsize=256)  # A message never changes, and is rendered on every visit to its page.
def render_markdown(text: str) -> SafeString:
    # Short rows are filled up to the width of their table, so a small text can ask for vast ones.
    lines = re.split(r"[\r\n]+", text)
    cells = len(lines) * max(line.count("|") for line in lines)
    parser = _WITH_TABLES if cells <= MAX_TABLE_CELLS else _WITHOUT_TABLES
    return mark_safe(_SANITISER.clean(parser.render(text)))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))


def _highlight(code: str, language: str, _: str) -> str:
    """An empty result leaves the code plain."""
    lexer = _lexer(language[:40].lower()) if len(code) <= HIGHLIGHTED_CHARACTERS else None
    return highlight(code, lexer, _FORMATTER) if lexer else ""


@lru_cache(maxsize=256)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def _image_as_link(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Fetching an image would tell its host whatever the model put in the address."""
    image = tokens[index]
    label = f"Image: {image.content}" if image.content else "Image"
    return f'<a href="{escape(image.attrs["src"])}">{escape(label)}</a>'


def _fit_into_page(state: StateCore) -> None:
    """Headings go below the page's own, and alignment needs no inline style."""
    for token in state.tokens:
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        elif style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")


def _parser(*extras: str) -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True, "highlight": _highlight})
    parser.enable(["strikethrough", *extras])
    # One long reference that is used many times would multiply the size of the page.
    parser.disable("reference")
    parser.add_render_rule("image", _image_as_link)
    parser.core.ruler.push("fit_into_page", _fit_into_page)
    return parser


_WITH_TABLES, _WITHOUT_TABLES = _parser("table"), _parser()
_SANITISER = nh3.Cleaner(
    tags={"p", "br", "hr", "blockquote", "ul", "ol", "li", "pre", "code", "span"}
    | {"a", "em", "strong", "s", "h2", "h3", "h4", "h5", "h6"}
    | {"table", "thead", "tbody", "tr", "th", "td"},
    attributes={"a": {"href"}, "ol": {"start"}} | {tag: {"class"} for tag in ("span", "th", "td")},
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}},
    url_schemes=_SCHEMES,
    link_rel="noopener noreferrer nofollow",
)
