from dataclasses import dataclass, field

from signoff.text import shorten

# Stands for a word that only running the line would give, and so for any number of words.
UNKNOWN = "\x01"

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Command:
    """One program or builtin, with its words as it would get them."""

    assignments: Words
    name: str
    arguments: Words

    @property
    def program(self) -> str:
        return self.name.rpartition("/")[2]

    def __str__(self) -> str:
        words = " ".join((*self.assignments, self.name, *self.arguments))
        return quote(words.replace(UNKNOWN, "…"))


@dataclass(frozen=True, slots=True)
class Redirection:
    writes: bool
    target: str


@dataclass(slots=True)
class Line:
    commands: list[Command] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    # It changes its directory, so a relative path could lead anywhere.
    moves: bool = False
    # Why no command rule can allow it.
    obstacle: str = ""
    # Why it may do more than is listed here.
    doubt: str = ""

    def bar(self, reason: str) -> None:
        self.obstacle = self.obstacle or reason

    def distrust(self, reason: str) -> None:
        self.doubt = self.doubt or reason
        self.bar(reason)


def quote(text: str) -> str:
    return f"“{shorten(text, 100)}”"
