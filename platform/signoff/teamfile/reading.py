"""YAML as plain data that remembers its lines.

The tree is built here from the parser's events, so that the limits hold before anything expands.
An unquoted scalar stays text until a field says what it should be: ``model: 4.10`` is not 4.1,
and ``name: no`` is not false.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from django.conf import settings
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scanner import Scanner

from signoff.teamfile.decoding import decode
from signoff.teamfile.faults import Fault, Path, Refused, quoted
from signoff.teamfile.syntax import QUOTE_IT, syntax_fault
from signoff.text import clean_text

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_STANDARD_TAG = "tag:yaml.org,2002:"
_KNOWN_TAGS = {
    _STANDARD_TAG + name for name in ["str", "int", "float", "bool", "null", "seq", "map"]
}


class Unquoted(str):
    """A scalar that was written without quotes, and so may stand for a number or a boolean."""


@dataclass(slots=True)
class _Node:
    value: Any
    line: int
    children: dict[str | int, "_Node"] = field(default_factory=dict)
    height: int = 0
    size: int = 0  # Roughly its length if every alias were written out.


@dataclass(frozen=True)
class Document:
    source: str
    root: _Node
    faults: list[Fault]  # Those that do not stop the reading, such as a repeated key.
    warnings: list[Fault]

    def place(self, faults: Iterable[Fault]) -> list[Fault]:
        """The faults with their lines, from the top of the file down."""
        placed = (replace(fault, line=fault.line or self.line(fault.path)) for fault in faults)
        return sorted(placed, key=lambda fault: fault.line or 0)

    def line(self, path: Path) -> int:
        node = self.root
        for step in path:
            if step not in node.children:
                break
            node = node.children[step]
        return node.line


def read_document(content: bytes, source: str) -> Document:
    text, warnings = decode(content, source)
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _TabTolerantScanner
    builder = _Builder(yaml.parse(text), source)
    try:
        return Document(source, builder.root(), builder.faults, warnings)
    except MarkedYAMLError as error:
        raise Refused([syntax_fault(error, text)], source) from None
    except (AssertionError, OverflowError, ValueError):  # The parser's own, and without a place.
        reason = "This is not valid YAML: a %YAML version or a \\U escape is out of range."
        raise Refused([Fault((), reason, line=builder.line)], source) from None


class _Builder:
    def __init__(self, stream: Iterator[Any], source: str) -> None:
        self.stream = stream
        self.source = source
        self.anchors: dict[str, _Node] = {}
        self.faults: list[Fault] = []
        self.line = 1
        self.size = 0

    def root(self) -> _Node:
        root = None
        for event in self.stream:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, ())
                if node.value is None:  # A stray "---" is no second document.
                    continue
                if root:
                    self._refuse((), node.line, "A second document starts here. A file holds one.")
                root = node
        return root or self._refuse((), 1, 'The file is empty. It needs at least "team: NAME".')

    def _node(self, event: Any, path: Path) -> _Node:
        line = self.line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, path, line)
        if event.tag and event.tag not in _KNOWN_TAGS:
            self._refuse(path, line, f'YAML reads a leading "!" as a tag. {QUOTE_IT}')
        size_before = self.size
        if isinstance(event, events.ScalarEvent):
            node = _Node(_scalar(event), line)
            self.size += len(event.value)
        else:
            self._check_depth(path, line, height=1)
            is_list = isinstance(event, events.SequenceStartEvent)
            node = self._list(path, line) if is_list else self._mapping(path, line)
            node.height = 1 + max((child.height for child in node.children.values()), default=0)
        node.size = self.size - size_before + 1
        self.size += 1
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, path: Path, line: int) -> _Node:
        if anchor not in self.anchors:
            reason = f'YAML reads a leading "*" as an alias, and no anchor above fits. {QUOTE_IT}'
            self._refuse(path, line, reason)
        node = self.anchors[anchor]
        self._check_depth(path, line, node.height)
        self.size += node.size
        if self.size > (limit := settings.LIMITS.team_file_bytes):
            reason = f"Its aliases expand the file beyond {limit:,} bytes, the most that "
            self._refuse(path[:3], line, reason + "SIGNOFF_LIMIT_TEAM_FILE_BYTES allows.")
        return replace(node, line=line)

    def _list(self, path: Path, line: int) -> _Node:
        nodes = [self._node(event, (*path, index)) for index, event in enumerate(self._members())]
        return _Node([node.value for node in nodes], line, dict(enumerate(nodes)))

    def _mapping(self, path: Path, line: int) -> _Node:
        own: dict[str | int, _Node] = {}
        merged: dict[str | int, _Node] = {}
        for event in self._members():
            key_line = event.start_mark.line + 1
            if not isinstance(event, events.ScalarEvent):
                self._refuse(path, key_line, f"A key must be plain text. {QUOTE_IT}")
            key = clean_text(event.value)
            self.size += len(key)
            node = replace(self._node(next(self.stream), (*path, key)), line=key_line)
            if key == "<<" and not event.style:
                merged = self._merged(node, path) | merged
            elif key in own:
                reason = f"{quoted(key)} is already set on line {own[key].line}."
                self.faults.append(Fault((*path, key), reason, line=key_line))
            else:
                own[key] = node
        children = merged | own
        return _Node({key: node.value for key, node in children.items()}, line, children)

    def _merged(self, node: _Node, path: Path) -> dict[str | int, _Node]:
        children: dict[str | int, _Node] = {}
        for base in reversed(node.children.values()) if isinstance(node.value, list) else [node]:
            if not isinstance(base.value, dict):
                self._refuse(path, node.line, '"<<" merges only mappings, as in "<<: *defaults".')
            children |= base.children
        return children

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def _check_depth(self, path: Path, line: int, height: int) -> None:
        if len(path) + height > (limit := settings.LIMITS.nesting):
            reason = f"Nested more than {limit} levels deep, the most that "
            self._refuse(path[:3], line, reason + "SIGNOFF_LIMIT_NESTING allows.")

    def _refuse(self, path: Path, line: int, reason: str) -> NoReturn:
        raise Refused([Fault(path, reason, line=line)], self.source)


class _TabTolerantScanner(Scanner):
    """YAML forbids tabs only as indentation. The library's scanner refuses them everywhere."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            length = 1
            while self.reader.peek(length) in " \t":
                length += 1
            # A key may start only where a line or a list item does, so there a tab indents.
            if self.allow_simple_key and self.reader.peek(length) not in "\n#\0":
                return
            self.reader.forward(length)
            super().scan_to_next_token()


def _scalar(event: Any) -> str | None:
    text = clean_text(event.value)
    if event.tag == _STANDARD_TAG + "str" or (event.style and not event.tag):
        return text
    return None if text in _NULLS else Unquoted(text)
