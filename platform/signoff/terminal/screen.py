"""The terminal. Answers go to standard output, and all else to standard error."""

import os
import re
import select
import sys
import termios
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple
from unicodedata import east_asian_width

# With these, a model or a tool could repaint the screen, and so forge or hide a card.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOOK_SECONDS = 2
_NARROWEST = 20
_UNBOUNDED = os.terminal_size((sys.maxsize, sys.maxsize))


class Style(StrEnum):
    """Only we can use one, which tells a card from a model's drawing of one."""

    PLAIN = ""
    BOLD = "1"
    FAINT = "2"
    FRAME = "36"
    WARNING = "1;33"


class Line(NamedTuple):
    """Of a card. ``head`` is ours alone."""

    head: str
    text: str = ""
    style: Style = Style.PLAIN


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r", ""))


class Screen:
    def __init__(self) -> None:
        self.is_interactive = sys.stdin.isatty() and sys.stderr.isatty()
        self.streams = sys.stdout.isatty()
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._has_styles = sys.stderr.isatty() and not is_plain
        self._in_mid_line = False
        self._was_cut_short = False

    @property
    def size(self) -> os.terminal_size:
        with suppress(OSError):
            if all(size := os.get_terminal_size(sys.stderr.fileno())):
                return size
        return _UNBOUNDED

    def write(self, text: str) -> None:
        if text:
            print(harmless(text), end="", flush=True)
            self._in_mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._in_mid_line:
            self.write("\n")

    def tell(self, text: str = "", style: Style = Style.PLAIN) -> None:
        self.end_line()
        print(self._styled(text, style), file=sys.stderr, flush=True)

    def as_text(self, card: Iterable[Line]) -> str:
        return "".join(f"{line.head}{line.text}\n" for line in self._folded(card))

    def show(self, card: Iterable[Line]) -> None:
        if self._was_cut_short:  # An answer to the last card may be on its way.
            self.ask("Press Enter to see the next card.")
        self.end_line()
        lines = list(self._folded(card))
        for head, text, style in lines:
            print(self._styled(head, Style.FRAME) + self._styled(text, style), file=sys.stderr)
        if len(lines) >= self.size.lines:
            warning = f"This card has {len(lines):,} lines. Scroll up, or open its link."
            self.tell(warning, Style.WARNING)

    def ask(self, prompt: str, still_wanted: Callable[[], bool] = lambda: True) -> str | None:
        """None at the end of input, or once the answer is no longer wanted."""
        self._was_cut_short = False
        # What was typed before the question appeared is no answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        print(self._styled(prompt, Style.BOLD), end=" ", file=sys.stderr, flush=True)
        while not select.select([sys.stdin], [], [], _LOOK_SECONDS)[0]:
            if not still_wanted():
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
                self._was_cut_short = True
                self.tell()
                return None
        if line := sys.stdin.readline():
            return line.strip()
        self.tell()
        return None

    def read_message(self) -> str:
        """Ctrl-C discards the line, and Ctrl-D raises ``EOFError``."""
        self._was_cut_short = False
        self.tell()
        try:
            return input("> ")
        except KeyboardInterrupt:
            self.tell("\nCtrl-D leaves.", Style.FAINT)
            return ""

    def _styled(self, text: str, style: Style) -> str:
        text = harmless(text)
        return f"\x1b[{style}m{text}\x1b[0m" if text and style and self._has_styles else text

    def _folded(self, card: Iterable[Line]) -> Iterator[Line]:
        """Left to the terminal, a padded value would reach the margin and pass for a line."""
        columns = self.size.columns
        for head, text, style in card:
            for piece in _pieces(text.expandtabs(4), max(columns - len(head), _NARROWEST)):
                yield Line(head, piece, style)
                head = "│".ljust(len(head) - 2) + "┆ "


def _pieces(text: str, columns: int) -> Iterator[str]:
    """Broken after a space where there is one. No character is dropped."""
    start = at = used = 0
    while at < len(text):
        used += 2 if east_asian_width(text[at]) in "WF" else 1
        if used > columns:
            at = text.rfind(" ", (start + at) // 2, at) + 1 or at
            yield text[start:at]
            start, used = at, 0
        else:
            at += 1
    yield text[start:]
