"""Word files as Markdown, with tracked changes accepted.

Names are matched without their namespace, which differs in the "strict" variety of the format.
"""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from agents.documents.formats import DAMAGED, Unreadable
from agents.documents.package import Package
from agents.documents.word_styles import Styles, attribute, value

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# ``Fallback`` repeats a text box for older programs.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
_MAX_COLUMNS = 63


def read(package: Package, main_part: str) -> Iterator[str]:
    body = package.tree(main_part).find("{*}body")
    if body is None:
        raise Unreadable(DAMAGED)
    styles = Styles(*(package.tree(package.related(main_part, k)) for k in ("styles", "numbering")))
    yield from _Part(package, main_part, styles).blocks(body)
    for kind in ("footnote", "endnote"):
        if name := package.related(main_part, f"{kind}s"):
            part = _Part(package, name, styles)
            for note in package.tree(name):
                if attribute(note, "type") in ("", "normal"):
                    yield f"[^{kind}{attribute(note, 'id')}]: {part.one_line(note)}"


class _Part:
    def __init__(self, package: Package, name: str, styles: Styles) -> None:
        self._styles = styles
        self._links = {r.get("Id"): r.get("Target") for r in package.relations(name)}

    def blocks(self, parent: Element) -> Iterator[str]:
        in_list = False
        for block in _within(parent, "p", "tbl"):
            marker = ""
            if _name(block) == "tbl":
                text = "\n".join(self._rows(block))
            else:
                marker, text = self._styles.marker_of(block), self._inline(block).strip()
            if not text:
                continue
            is_item = bool(marker) and not marker.startswith("#")
            gap = "\n" if in_list and not is_item else ""
            yield f"{gap}{marker}{text}" + ("" if is_item else "\n")
            in_list = is_item

    def one_line(self, parent: Element) -> str:
        return re.sub(r"\n+", "<br>", "\n".join(self.blocks(parent)).strip())

    def _rows(self, table: Element) -> Iterator[str]:
        rows = (row for row in _within(table, "tr") if row.find("{*}trPr/{*}del") is None)
        for index, row in enumerate(rows):
            cells = [""] * _count(value(row, "trPr/gridBefore"), 0)
            for cell in _within(row, "tc"):
                cells.append(self.one_line(cell).replace("|", "\\|"))
                cells += [""] * (_count(value(cell, "tcPr/gridSpan"), 1) - 1)
            yield f"| {' | '.join(cells)} |"
            if index == 0:
                yield "|" + " --- |" * len(cells)

    def _inline(self, parent: Element) -> str:
        return "".join(map(self._text_of, parent))

    def _text_of(self, element: Element) -> str:
        name = _name(element)
        if name == "t":
            return element.text or ""
        if name in _UNSEEN:
            return ""
        if name in ("footnoteReference", "endnoteReference"):
            return f"[^{name.removesuffix('Reference')}{attribute(element, 'id')}]"
        if name == "txbxContent":
            return "\n" + "\n".join(self.blocks(element))
        if name == "hyperlink" and (target := self._links.get(attribute(element, "id"))):
            return f"[{self._inline(element)}]({target})"
        return _CHARACTERS.get(name) or self._inline(element)


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """Children of these names, also those that a content control or a tracked change wraps."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in _UNSEEN:
            yield from _within(child, *names)


def _name(element: Element) -> str:
    return etree.QName(element).localname


def _count(text: str, default: int) -> int:
    return min(int(text), _MAX_COLUMNS) if text else default
