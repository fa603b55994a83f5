"""Markdown that is still being written. A block that is finished is not rendered again."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

from signoff.markdown.rendering import LINE_END, most_cells, parse, to_html

_CODE_SPAN = re.compile(r"`[^`]*`")
_OPEN_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*$")


class MarkdownStream:
    def __init__(self) -> None:
        # From the start of the first block that more text could still change.
        self.open_text = ""
        self._cells = 0

    def add(self, text: str) -> None:
        self.open_text += text

    def render(self) -> tuple[str, str]:
        """The HTML of the blocks that were finished since the last time, and that of the rest."""
        text = self.open_text
        tokens = parse(text, self._cells)
        index, offset = _last_break(text, tokens)
        self.open_text = text[offset:]
        self._cells += most_cells(text[:offset])
        rest = tokens[index:]
        if (tidied := _tidied(self.open_text, rest)) != self.open_text:
            rest = parse(tidied, self._cells)
        return to_html(tokens[:index]), to_html(rest)


def _last_break(text: str, tokens: Sequence[Token]) -> tuple[int, int]:
    """Where the last block starts that cannot yet join the one before it: its token and offset.

    It follows an empty line, and its first line is whole. A lone "2" may still become a list item.
    """
    starts = [0, *(end.end() for end in LINE_END.finditer(text))]
    for index in range(len(tokens) - 1, 0, -1):
        line = lines[0] if (lines := tokens[index].map) and tokens[index].level == 0 else 0
        if 0 < line < len(starts) - 1:
            above = text[starts[line - 1] : starts[line]]
            if not above.strip(" \t\r\n"):
                return index, starts[line]
    return 0, 0


def _tidied(text: str, tokens: Sequence[Token]) -> str:
    """Without the marks that would flash by because their other half has yet to come."""
    start = max(text.rfind("\n"), text.rfind("\r")) + 1
    before, line = text[:start], text[start:]
    last = next((token for token in reversed(tokens) if token.nesting == 0), None)
    if last is None or last.type != "inline":
        return before if line.strip() in ("`", "``") else text
    if "`" in _CODE_SPAN.sub("", line):
        line = line.rstrip("`") if line.endswith("`") else line + "`"
    line = _OPEN_LINK.sub(r"\1", line)
    if _CODE_SPAN.sub("", line).count("**") % 2:
        opens_now = line.rstrip().endswith("**")
        line = line.rstrip("* ") + ("" if opens_now else "**")
    return before + line
