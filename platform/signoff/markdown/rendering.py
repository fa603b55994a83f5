"""A model's Markdown as HTML that runs nothing and loads nothing.

The parser passes no HTML through. The sanitiser behind it is a second, independent guard.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

import nh3
from django.utils.html import escape, format_html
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
LINE_END = re.compile(r"\r\n?|\n")
_SCHEMES = {"http", "https", "mailto"}
_SAFE_LINK = re.compile(f"({'|'.join(_SCHEMES)}):", re.IGNORECASE)
_FORMATTER = HtmlFormatter[str](nowrap=True)
# js/prose.js works the buttons of both.
_CODE = (
    '<div class="code"><div class="code-bar"><span>{}</span><button class="copy-code">Copy</button>'
    "</div><pre><code>{}</code></pre></div>\n"
)
_IMAGE = (
    '<span class="remote-image"><button aria-expanded="false">{label}</button> '
    '<span>It has not been loaded. Opening it sends this address: <a href="{url}">{url}</a></span>'
    "</span>"
)


@lru_cache(maxsize=256)  # A message never changes, and is rendered on every visit to its page.
def render_markdown(text: str) -> SafeString:
    return to_html(parse(text))


def parse(text: str, cells_before: int = 0) -> list[Token]:
    fits = cells_before + most_cells(text) <= MAX_TABLE_CELLS
    return (_WITH_TABLES if fits else _WITHOUT_TABLES).parse(text)


def plain_words(text: str) -> str:
    """For an excerpt: headings and paragraphs on one line, without markup, tables or code."""
    tokens = parse(text)
    blocks = (
        t for before, t in pairwise(tokens) if before.type in ("paragraph_open", "heading_open")
    )
    return " · ".join(
        "".join(
            " " if part.type.endswith("break") else part.content for part in block.children or ()
        )
        for block in blocks
    )


def most_cells(text: str) -> int:
    """Short rows are filled up to their table's width, so a small text can ask for vast ones."""
    runs = (list(run) for _, run in groupby(LINE_END.split(text), bool))
    return sum(len(run) * max(line.count("|") for line in run) for run in runs)


def to_html(tokens: Sequence[Token]) -> SafeString:
    html = _WITH_TABLES.renderer.render(tokens, _WITH_TABLES.options, {})
    return mark_safe(_SANITISER.clean(html))


def language_of(fence: Token) -> str:
    return "".join(fence.info.split()[:1])[:40]


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))

    def normalizeLinkText(self, link: str) -> str:
        """As written. Decoded, an address could pass for another, or turn its line around."""
        return link


def _code(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    code, language = tokens[index].content, language_of(tokens[index])
    lexer = _lexer(language.lower()) if len(code) <= HIGHLIGHTED_CHARACTERS else None
    if lexer is None:  # Pygments ends the last line too.
        return _CODE.format(escape(language), escape(code.removesuffix("\n") + "\n"))
    return _CODE.format(escape(language), highlight(code, lexer, _FORMATTER))


@lru_cache(maxsize=256)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def _image(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Fetching an image would tell its host whatever the model put in the address."""
    image = tokens[index]
    label = f"Image: {image.content}" if image.content else "Image"
    if image.meta.get("in_link"):  # A link cannot hold another.
        return escape(label)
    return format_html(_IMAGE, label=label, url=image.attrs["src"])


def _fit_into_page(state: StateCore) -> None:
    """Headings go below the page's own, and alignment needs no inline style."""
    for token in state.tokens:
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        elif token.children:
            _mark_what_is_linked(token.children)
        elif style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")


def _mark_what_is_linked(tokens: Sequence[Token]) -> None:
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        token.meta["in_link"] = depth > 0


def make_parser(*extras: str) -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True, "linkify": True})
    parser.enable(["strikethrough", "linkify", *extras])
    # Only with a scheme: setup.py and README.md are host names too.
    assert parser.linkify is not None
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
    # One long reference that is used many times would multiply the size of the page.
    parser.disable("reference")
    for name, rule in {"image": _image, "fence": _code, "code_block": _code}.items():
        parser.add_render_rule(name, rule)
    parser.core.ruler.push("fit_into_page", _fit_into_page)
    return parser


_WITH_TABLES, _WITHOUT_TABLES = make_parser("table"), make_parser()
_SANITISER = nh3.Cleaner(
    tags={"p", "br", "hr", "blockquote", "ul", "ol", "li", "pre", "code", "span", "div"}
    | {"a", "button", "em", "strong", "s", "h2", "h3", "h4", "h5", "h6"}
    | {"table", "thead", "tbody", "tr", "th", "td"},
    attributes={"a": {"href"}, "ol": {"start"}, "button": {"class", "aria-expanded"}}
    | {tag: {"class"} for tag in ("div", "span", "th", "td")},
    set_tag_attribute_values={"a": {"target": "_blank"}, "button": {"type": "button"}}
    | {tag: {"tabindex": "0"} for tag in ("pre", "table")},
    url_schemes=_SCHEMES,
    link_rel="noopener noreferrer nofollow",
)
