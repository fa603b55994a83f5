"""The terminal. Answers go to standard output, and all else to standard error."""

import re
import select
import sys
import termios
from collections.abc import Callable

# With these, a model or a tool could repaint the screen, and so forge or hide a card.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOOK_SECONDS = 2


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r", ""))


class Screen:
    def __init__(self) -> None:
        self.is_interactive = sys.stdin.isatty() and sys.stderr.isatty()
        self.streams = sys.stdout.isatty()
        self._in_mid_line = False

    def write(self, text: str) -> None:
        if text:
            print(harmless(text), end="", flush=True)
            self._in_mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._in_mid_line:
            self.write("\n")

    def tell(self, text: str = "") -> None:
        self.end_line()
        print(harmless(text), file=sys.stderr, flush=True)

    def ask(self, prompt: str, still_wanted: Callable[[], bool]) -> str | None:
        """None at the end of input, or once the answer is no longer wanted."""
        # What was typed before the question appeared is no answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        print(prompt, end=" ", file=sys.stderr, flush=True)
        while not select.select([sys.stdin], [], [], _LOOK_SECONDS)[0]:
            if not still_wanted():
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
                self.tell()
                return None
        if line := sys.stdin.readline():
            return line.strip()
        self.tell()
        return None
