"""A rule's ``command``: words as in a shell, in which ``*`` stands for anything."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from approvals.policy.lines.parts import UNKNOWN, Command, Words

# Goes before each argument, so that a pattern's blank is not met by a blank within a word.
_NEXT = "\x00"
_OPTIONS_SKIPPED = 16


@dataclass(frozen=True, slots=True)
class Pattern:
    assignments: Words
    name: str
    arguments: Words

    def allows(self, command: Command) -> bool:
        """The command must be spelled so, with these assignments and no others."""
        if (self.assignments, self.name, self.arguments) == ((), "*", ()):
            return not command.assignments
        pairs = zip(self.assignments, command.assignments, strict=False)
        steps = zip(self.name.split("/"), command.name.split("/"), strict=False)
        return (
            len(self.assignments) == len(command.assignments)
            and self.name.count("/") == command.name.count("/")
            and all(_fits(pattern, text) for pattern, text in (*pairs, *steps))
            and self._fits_arguments(command.arguments)
        )

    def catches(self, command: Command) -> bool:
        """Wherever the program is, and whatever is assigned besides."""
        return self._is_about(command) and self._fits_arguments(command.arguments)

    def may_catch(self, command: Command) -> bool:
        """Once it is expanded, or but for options in front, as in ``git -C repo push``."""
        if not self._is_about(command):
            return False
        words = command.arguments
        skippable = _OPTIONS_SKIPPED if words and words[0].startswith("-") else 0
        return any(self._may_fit(words[start:]) for start in range(min(skippable, len(words)) + 1))

    def _is_about(self, command: Command) -> bool:
        assigned = (any(_fits(p, a) for a in command.assignments) for p in self.assignments)
        return _fits(self.name.rpartition("/")[2], command.program) and all(assigned)

    def _fits_arguments(self, words: Words) -> bool:
        if not self.arguments and self.name.endswith("*"):
            return True
        if self.arguments[-1:] == ("*",) and _fits(_joined(self.arguments[:-1]), _joined(words)):
            return True
        return _fits(_joined(self.arguments), _joined(words))

    def _may_fit(self, words: Words) -> bool:
        if UNKNOWN not in words:
            return self._fits_arguments(words)
        known = _joined(words[: words.index(UNKNOWN)])
        fixed, star, _ = _joined(self.arguments).partition("*")
        return (fixed + _NEXT).startswith(known + _NEXT) or bool(star and known.startswith(fixed))


@lru_cache(maxsize=4096)
def compile_pattern(text: str) -> Pattern:
    """Raises ``ValueError``, with what to write instead."""
    lexer = shlex.shlex(text, posix=False, punctuation_chars=True)
    try:
        words, operators = shlex.split(text), [token for token in lexer if token[0] in "|&;<>()"]
    except ValueError:
        raise ValueError("Close its quotes.") from None
    if operators:
        raise ValueError("A pattern is about one command. List each, and allow files by path.")
    assignments = tuple(takewhile(re.compile(r"\w+=").match, words))
    if len(assignments) == len(words):
        raise ValueError("Name a command.")
    name, *arguments = words[len(assignments) :]
    return Pattern(assignments, name, tuple(arguments))


def _joined(words: Words) -> str:
    return "".join(_NEXT + word for word in words)


def _fits(pattern: str, text: str) -> bool:
    first, *pieces = pattern.split("*")
    if not pieces:
        return text == first
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in pieces[:-1]:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text[position:].endswith(pieces[-1])
