"""A unified diff, bounded in size and in time: it is made while a session is locked.

difflib takes quadratic time or worse, so it is given only short stretches. Over longer ones the
diff is still exact, but may not be the shortest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from signoff.text import shorten

MAX_LINES = 1000
MAX_CHARACTERS = 60_000
CONTEXT_LINES = 3
# As in other unified diffs, a line that starts with a backslash is a remark.
CUT = "\\ The diff is cut short here. The call changes more than it shows."
NO_LINE_END = "\\ No line end at the end of the file"

_CONTEXT_CHARACTERS = 200
_ANCHOR_LINES = 3
_REACH_LINES = 5000
_STRIDE_LINES = 256
_SHORT_LINES = 60


@dataclass(frozen=True, slots=True)
class _Change:
    old: range
    new: range


def unified_diff(before: str, after: str) -> str:
    shown: list[str] = []
    room = MAX_CHARACTERS
    for line in _diff_lines(_lines(before), _lines(after)):
        if len(shown) == MAX_LINES:
            return "\n".join([*shown, CUT])
        if len(line) > room:
            return "\n".join([*shown, line[: max(room, 1)] + "…", CUT])
        shown.append(line)
        room -= len(line)
    return "\n".join(shown)


def _lines(text: str) -> list[str]:
    """Only a last line that has no line end holds one, so that it differs from one that has."""
    *lines, rest = text.split("\n")
    return [*lines, rest + "\n"] if rest else lines


def _diff_lines(old: list[str], new: list[str]) -> Iterator[str]:
    for changes in _hunks(old, new):
        first, last = changes[0], changes[-1]
        lead = min(CONTEXT_LINES, first.old.start)
        trail = min(CONTEXT_LINES, len(old) - last.old.stop)
        was = range(first.old.start - lead, last.old.stop + trail)
        now = range(first.new.start - lead, last.new.stop + trail)
        yield f"@@ -{was.start + bool(was)},{len(was)} +{now.start + bool(now)},{len(now)} @@"
        at = was.start
        for change in changes:
            yield from _marked(" ", old, range(at, change.old.start))
            yield from _marked("-", old, change.old)
            yield from _marked("+", new, change.new)
            at = change.old.stop
        yield from _marked(" ", old, range(at, was.stop))


def _marked(mark: str, lines: list[str], numbers: range) -> Iterator[str]:
    for number in numbers:
        text = lines[number].removesuffix("\n")
        yield mark + (shorten(text, _CONTEXT_CHARACTERS) if mark == " " else text)
        if text != lines[number] and mark != " ":
            yield NO_LINE_END


def _hunks(old: list[str], new: list[str]) -> Iterator[list[_Change]]:
    hunk: list[_Change] = []
    changed = 0
    for change in _changes(old, new):
        if hunk and change.old.start - hunk[-1].old.stop > 2 * CONTEXT_LINES:
            yield hunk
            hunk = []
        hunk.append(change)
        changed += len(change.old) + len(change.new)
        if changed > MAX_LINES:
            break
    if hunk:
        yield hunk


def _changes(old: list[str], new: list[str]) -> Iterator[_Change]:
    i = j = 0
    while True:
        for stride in (_STRIDE_LINES, 1):
            while i + stride <= len(old) and old[i : i + stride] == new[j : j + stride]:
                i, j = i + stride, j + stride
        if (i, j) == (len(old), len(new)):
            return
        stop_i, stop_j = _next_agreement(old, new, i, j)
        if max(stop_i - i, stop_j - j) > _SHORT_LINES:
            yield _Change(range(i, stop_i), range(j, stop_j))
        else:
            for kind, a, b, c, d in SequenceMatcher(
                None, old[i:stop_i], new[j:stop_j]
            ).get_opcodes():
                if kind != "equal":
                    yield _Change(range(i + a, i + b), range(j + c, j + d))
        i, j = stop_i, stop_j


def _next_agreement(old: list[str], new: list[str], i: int, j: int) -> tuple[int, int]:
    """The nearest places from which a few lines are the same on both sides."""
    in_old: dict[tuple[str, ...], int] = {}
    in_new: dict[tuple[str, ...], int] = {}
    for step in range(_REACH_LINES):
        a, b = min(i + step, len(old)), min(j + step, len(new))
        anchors = tuple(old[a : a + _ANCHOR_LINES]), tuple(new[b : b + _ANCHOR_LINES])
        in_old.setdefault(anchors[0], a)
        in_new.setdefault(anchors[1], b)
        for anchor in anchors:
            if anchor in in_old and anchor in in_new:
                return in_old[anchor], in_new[anchor]
    return len(old), len(new)
