from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    BROKEN = "BROKEN"


@dataclass(frozen=True)
class Finding:
    """Unless all is well, ``text`` ends with what to do."""

    level: Level
    subject: str
    text: str


def ok(subject: str, text: str) -> Finding:
    return Finding(Level.OK, subject, text)


def note(subject: str, text: str) -> Finding:
    return Finding(Level.NOTE, subject, text)


def broken(subject: str, text: str) -> Finding:
    return Finding(Level.BROKEN, subject, text)


def quote(cause: object) -> str:
    """Another program's words, to stand in brackets within one line."""
    return " ".join(str(cause).split())[:300].rstrip(".")
