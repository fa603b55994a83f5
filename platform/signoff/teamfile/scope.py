"""What an entry is checked against: who saves it, and what else the team will have."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from signoff.accounts.models import Team, User
from signoff.teamfile.faults import Faulty, quoted


@dataclass(frozen=True)
class Shelf:
    """One section of one team, in the course of a change."""

    noun: str
    advice: str  # How to make an entry that is missing.
    rows: dict[str, Any]  # By name. An entry joins them when it is saved.
    names: Collection[str]  # Those that exist once the change is made, built-in ones included.
    pruned: Collection[str]


@dataclass(frozen=True)
class Scope:
    team: Team
    shelves: Mapping[str, Shelf]
    as_operator: bool
    takes_secrets: bool
    saved_by: User | None = None  # None for a file.
    required: set[tuple[str, str]] = field(default_factory=set)  # All that ``require`` was asked.

    def __getitem__(self, section: str) -> Shelf:
        return self.shelves[section]

    def require(self, section: str, name: str) -> None:
        """Raise ``Faulty`` unless the entry will exist."""
        self.required.add((section, name))
        shelf = self[section]
        what = f"{shelf.noun} {quoted(name)}"
        if name in shelf.pruned:
            raise Faulty(f"--prune would remove the {what}, which is used here. Declare it too.")
        if name not in shelf.names:
            raise Faulty(f"There is no {what}. {shelf.advice}".rstrip(), name, shelf.names)
