"""How a section appears in the browser. What it leaves unsaid follows from its spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Part:
    """Fields that stand together in the form."""

    title: str
    fields: tuple[str, ...]
    blurb: str = ""
    folded: bool = False  # Until it holds a value or a fault.
    only_if: tuple[str, str] | None = None  # Another field, and the value that it must have.


@dataclass(frozen=True)
class Look:
    """What a field's type cannot tell the form."""

    empty: str = ""  # What it means to leave the field empty.
    offers: str = ""  # A section, or "members", whose names are offered.
    strict: bool = False  # Whether only those, and the labelled values, can be chosen.
    labels: Mapping[str, str] = field(default_factory=dict)  # By value.
    ordered: bool = False
    code: bool = False
    tall: bool = False
    half: bool = False
    for_operator: bool = False  # Others see it only while it has a value.


@dataclass(frozen=True)
class Layout:
    title: str = ""
    blurb: str = ""
    icon: str = "circle"
    heading: str = "Team"  # Where it stands in the navigation.
    order: int = 0  # Under its heading.
    empty: str = ""  # Shown while the section has no entries.
    removal: str = ""  # What else happens when an entry is removed.
    parts: tuple[Part, ...] = ()
    looks: Mapping[str, Look] = field(default_factory=dict)  # By path, as in "prices.input".

    @property
    def summary(self) -> str:
        """The blurb's first sentence."""
        first, stop, _ = self.blurb.partition(". ")
        return first + stop.strip()
