"""A request's preview as the lines of its card."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.workspaces.diffs import CUT

PENDING_LINES = 200
SETTLED_LINES = 40
LISTED_CHARACTERS = 4000
_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})")


@dataclass(frozen=True, slots=True)
class Line:
    # As in a unified diff: + or -, a space for context, @ for a gap, and \ for a remark.
    mark: str
    text: str = ""
    number: int = 0


@dataclass(frozen=True, slots=True)
class Diff:
    lines: list[Line]
    added: int
    removed: int
    # The request's own page has more of it.
    has_more: bool
    # No page has all of it.
    is_cut: bool


def read_diff(preview: str, *, whole: bool, settled: bool) -> Diff:
    most_lines = SETTLED_LINES if settled else PENDING_LINES
    start = "\n".join(preview[:LISTED_CHARACTERS].split("\n")[:most_lines])
    shown = preview if whole else start
    return Diff(
        lines=list(_lines(shown)),
        added=f"\n{preview}".count("\n+"),
        removed=f"\n{preview}".count("\n-"),
        has_more=shown != preview,
        is_cut=preview.endswith(f"\n{CUT}"),
    )


def _lines(diff: str) -> Iterator[Line]:
    old = new = 1
    for line in diff.split("\n"):
        mark, text = line[:1], line[1:]
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            if old > 1:
                yield Line("@")
        elif mark in ("+", "-", " "):
            yield Line(mark, text, old if mark == "-" else new)
            old, new = old + (mark != "+"), new + (mark != "-")
        elif line:
            yield Line("\\", line.removeprefix("\\ "))
