"""What stands before a Word paragraph: a heading's level, a bullet or a number."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml.etree import _Element as Element

_LEVELS = 9
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def attribute(element: Element | None, name: str) -> str:
    pairs = () if element is None else element.items()
    return next((str(text) for key, text in pairs if str(key).endswith(f"}}{name}")), "")


def value(element: Element | None, path: str) -> str:
    path = "/".join(f"{{*}}{name}" for name in path.split("/"))
    return "" if element is None else attribute(element.find(path), "val")


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = _by("styleId", styles, "style")
        self._lists = _by("numId", numbering, "num")
        self._levels = {
            key: _by("ilvl", definition, "lvl")
            for key, definition in _by("abstractNumId", numbering, "abstractNum").items()
        }
        # Lists that share a definition count on from each other, unless one says to start anew.
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def marker_of(self, paragraph: Element) -> str:
        """Call it once for each paragraph, in order: it counts."""
        sources = [paragraph, *self._inherited_by(paragraph)]
        depth = min(int(_first(sources, "pPr/numPr/ilvl") or 0), _LEVELS)
        label = self._label(_first(sources, "pPr/numPr/numId"), depth)
        if level := _heading_level(sources):
            return f"{'#' * level} {label}"
        return "   " * depth + label if label else ""

    def _inherited_by(self, paragraph: Element) -> Iterator[Element]:
        key, seen = value(paragraph, "pPr/pStyle"), set()
        while key in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            key = value(self._styles[key], "basedOn")

    def _label(self, list_id: str, depth: int) -> str:
        definition = value(self._lists.get(list_id), "abstractNumId")
        levels = self._levels.get(definition, {})
        level = levels.get(str(depth))
        if level is None or value(level, "numFmt") == "none":
            return ""
        counts = self._count(list_id, definition, depth)
        if value(level, "numFmt") == "bullet":
            return "- "

        def number(placeholder: re.Match[str]) -> str:
            outer = int(placeholder[1]) - 1
            return _spelled(counts.get(outer, 1), value(levels.get(str(outer)), "numFmt"))

        return re.sub(r"%(\d)", number, value(level, "lvlText")) + " "

    def _count(self, list_id: str, definition: str, depth: int) -> dict[int, int]:
        counts = {d: count for d, count in self._counts[definition].items() if d <= depth}
        start = value(self._levels[definition][str(depth)], "start")
        counts[depth] = counts[depth] + 1 if depth in counts else int(start or 1)
        if (list_id, depth) not in self._begun:
            self._begun.add((list_id, depth))
            override = _by("ilvl", self._lists[list_id], "lvlOverride").get(str(depth))
            counts[depth] = int(value(override, "startOverride") or counts[depth])
        self._counts[definition] = counts
        return counts


def _by(key: str, parent: Element, name: str) -> dict[str, Element]:
    return {attribute(child, key): child for child in parent.findall(f"{{*}}{name}")}


def _first(sources: list[Element], path: str) -> str:
    return next(filter(None, (value(source, path) for source in sources)), "")


def _heading_level(sources: list[Element]) -> int:
    """A built-in style has its English name in the file, whatever the program's language."""
    for source in sources:
        if outline := value(source, "pPr/outlineLvl"):
            return min(int(outline) + 1, 6) if int(outline) < _LEVELS else 0
        if named := re.fullmatch(r"heading (\d)|title", value(source, "name").lower()):
            return min(int(named[1] or 1), 6)
    return 0


def _spelled(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
