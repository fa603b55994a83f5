"""What is wrong with a team file or an entry, and where."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from typing_extensions import TypedDict

from signoff.errors import Invalid
from signoff.text import shorten

Path = tuple[str | int, ...]

FAULTS_SHOWN = 100


class FaultData(TypedDict):
    field: str | None
    message: str


@dataclass(frozen=True)
class Fault:
    """A reason to refuse, or a warning. If ``given`` is close to one of ``known``, it says so."""

    path: Path
    reason: str
    given: str = ""
    known: Collection[str] = ()
    line: int | None = None

    @property
    def field(self) -> str:
        """The path as in ``agents[0].tools[2]``."""
        steps = (f"[{s}]" if isinstance(s, int) else f".{printable(s)}" for s in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def suggestion(self) -> str | None:
        # Worked out on demand, so that only the faults that are shown pay for the search.
        return near_miss(self.given, self.known)

    @property
    def message(self) -> str:
        suggestion = self.suggestion
        return f"{self.reason} Did you mean {quoted(suggestion)}?" if suggestion else self.reason

    @property
    def shape(self) -> FaultData:
        return {"field": self.field or None, "message": self.message}

    def under(self, *steps: str | int) -> Self:
        return type(self)((*steps, *self.path), self.reason, self.given, self.known, self.line)

    def describe(self, source: str = "") -> str:
        place = f"{source}, line {self.line}" if self.line else source
        return ": ".join(part for part in (place, self.field, self.message) if part)


class Faulty(ValueError):
    """Lets a field's validator suggest a value, or point inside the field."""

    def __init__(
        self, reason: str, given: str = "", known: Collection[str] = (), path: Path = ()
    ) -> None:
        super().__init__(reason)
        self.fault = Fault(path, reason, given, known)


class Refused(Invalid):
    """Nothing was changed. ``source`` names the file, if there was one."""

    def __init__(self, faults: Sequence[Fault], source: str = "") -> None:
        lines = describe_faults(faults, source)
        if source:
            count = "1 fault" if len(faults) == 1 else f"{len(faults)} faults"
            lines.insert(0, f"{source} has {count}, so nothing was changed.")
        super().__init__("invalid_configuration", "\n".join(lines), field=faults[0].field or None)
        self.faults = faults
        self.extensions = {"faults": [fault.shape for fault in faults[:FAULTS_SHOWN]]}


def describe_faults(faults: Sequence[Fault], source: str = "") -> list[str]:
    lines = [fault.describe(source) for fault in faults[:FAULTS_SHOWN]]
    if len(faults) > FAULTS_SHOWN:
        lines.append(f"… and {len(faults) - FAULTS_SHOWN} more.")
    return lines


def near_miss(given: str, known: Collection[str]) -> str | None:
    if not given or len(given) > 128:
        return None
    wanted = unicodedata.normalize("NFKC", given).casefold()
    folded = {name.casefold(): name for name in sorted(known)}
    close = get_close_matches(wanted, folded, n=1, cutoff=0.66)
    if not close and len(wanted) > 2:
        close = [name for name in folded if wanted in name]
    return folded[close[0]] if close else None


def quoted(text: str) -> str:
    return f'"{printable(text)}"'


def printable(text: str, length: int = 80) -> str:
    """Short, on one line, and with nothing that a terminal would hide or obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shorten(text, length))
