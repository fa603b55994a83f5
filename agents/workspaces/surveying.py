"""Listing and searching a folder, within bounds of time and output."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TextIO

from agents.documents import is_document
from agents.workspaces.descent import Entry, Kind
from agents.workspaces.encodings import Encoding, NotText
from agents.workspaces.places import Workspace
from signoff.errors import Problem
from signoff.formats.invisible import spelled_out
from signoff.text import file_size

SURVEY_SECONDS = 10
MAX_RESULTS = 500
# Entered only when the call's path names them.
NOT_ENTERED = frozenset({".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__"})

_BLOCK_CHARACTERS = 32 * 1024
_LINE_CHARACTERS = 300

NOTHING = "[Nothing was found.]"
TOO_MANY = "[There is more. Narrow the path, the glob or the pattern.]"
MORE_ENTRIES = "[There is more: list on with offset={offset}.]"
TOO_SLOW = "[Stopped after {seconds} seconds, so there may be more. Narrow the path or the glob.]"
LEFT_OUT = "[Left out: {count:,} {why}.]"
WITHHELD = "that the team's rules keep from this tool"
NOT_TEXT = "that are not plain text (read_file reads documents and images)"
UNREADABLE = "that could not be opened"
SKIPPED = "folders such as .git and node_modules (give one as the path to look inside)"


class _OutOfTime(Exception):
    pass


@dataclass
class Survey:
    workspace: Workspace
    # Whether the rules let the model learn about this path.
    may_see: Callable[[str], bool]
    wanted: Callable[[str], bool]
    room: int
    _deadline: float = field(default_factory=lambda: time.monotonic() + SURVEY_SECONDS)
    _left_out: dict[str, int] = field(default_factory=dict)

    def listing(self, path: str, *, recursive: bool, offset: int) -> str:
        numbered = enumerate(self._walk(path, recursive=recursive), 1)
        lines = (_describe(entry) for number, entry in numbered if number >= offset)
        return self._report(lines, lambda shown: MORE_ENTRIES.format(offset=offset + shown))

    def matches(self, path: str, pattern: Any) -> str:
        files = (entry for entry in self._walk(path, recursive=True) if entry.kind == Kind.FILE)
        lines = (line for entry in files for line in self._search(entry.path, pattern))
        return self._report(lines, lambda _: TOO_MANY)

    def _report(self, lines: Iterator[str], more: Callable[[int], str]) -> str:
        shown: list[str] = []
        ending, room = "", self.room
        try:
            for line in lines:
                room -= len(line) + 1
                if len(shown) == MAX_RESULTS or (room < 0 and shown):
                    ending = more(len(shown))
                    break
                shown.append(line)
        except _OutOfTime:
            ending = TOO_SLOW.format(seconds=SURVEY_SECONDS)
        notes = [LEFT_OUT.format(count=count, why=why) for why, count in self._left_out.items()]
        return "\n".join(filter(None, [*(shown or [NOTHING]), ending, *notes]))

    def _walk(self, path: str, *, recursive: bool) -> Iterator[Entry]:
        """Level by level, so that a cut report still shows the top."""
        top = self.workspace.entry(path)
        is_folder = top.kind == Kind.FOLDER
        waiting = deque(self.workspace.entries(path) if is_folder else [top])
        while waiting:
            entry = waiting.popleft()
            self._check_time()
            # Before the glob, or the count would let a name be guessed letter by letter.
            if not self.may_see(entry.path):
                self._leave_out(WITHHELD)
                continue
            below = entry.path.removeprefix(top.path).lstrip("/") if is_folder else entry.name
            if self.wanted(below):
                yield entry
            if recursive and entry.kind == Kind.FOLDER:
                waiting += self._inside(entry)

    def _inside(self, folder: Entry) -> list[Entry]:
        if folder.name in NOT_ENTERED:
            self._leave_out(SKIPPED)
            return []
        try:
            return self.workspace.entries(folder.path)
        except Problem:
            self._leave_out(UNREADABLE)
            return []

    def _search(self, path: str, pattern: Any) -> Iterator[str]:
        try:
            with self.workspace.open(path) as file:
                if is_document(path, file.read(1024)):
                    raise NotText(path)
                file.seek(0)
                with Encoding.of(file, path).reader(file) as text:
                    for number, line in self._matching_lines(text, pattern):
                        yield f"{spelled_out(path)}:{number}: {line}"
        except Problem as problem:
            self._leave_out(NOT_TEXT if isinstance(problem, NotText) else UNREADABLE)

    def _matching_lines(self, text: TextIO, pattern: Any) -> Iterator[tuple[int, str]]:
        """Most blocks hold no match, and are passed over whole. A longer line comes in pieces."""
        first, reported = 1, 0
        while block := (text.read(_BLOCK_CHARACTERS) + text.readline(_BLOCK_CHARACTERS)).encode():
            self._check_time()
            if pattern.search(block) or rb"\A" in pattern.pattern or rb"\z" in pattern.pattern:
                for number, line in enumerate(block.removesuffix(b"\n").split(b"\n"), first):
                    if number != reported and (match := pattern.search(line)):
                        reported = number
                        yield number, _around(line, match.start())
            first += block.count(b"\n")

    def _leave_out(self, why: str) -> None:
        self._left_out[why] = self._left_out.get(why, 0) + 1

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfTime


def _describe(entry: Entry) -> str:
    endings = {
        Kind.FILE: f"  ({file_size(entry.size)})",
        Kind.FOLDER: "/",
        Kind.LINK: "  (a link, which is not followed)",
        Kind.OTHER: "  (a pipe, a socket or a device)",
    }
    return spelled_out(entry.path) + endings[entry.kind]


def _around(line: bytes, place: int) -> str:
    text = line.decode()
    if len(text) <= _LINE_CHARACTERS:
        return text
    start = max(len(line[:place].decode(errors="ignore")) - _LINE_CHARACTERS // 3, 0)
    stop = start + _LINE_CHARACTERS
    return "…" * bool(start) + text[start:stop] + "…" * (stop < len(text))
