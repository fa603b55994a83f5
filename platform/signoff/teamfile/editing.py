"""Entries as the settings pages and the API read and change them, one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db import transaction

from signoff.accounts.models import Member
from signoff.accounts.teams import lock_team, require_admin, require_reader
from signoff.errors import NotFound, Problem
from signoff.teamfile import entries
from signoff.teamfile.changes import Hidden
from signoff.teamfile.faults import Fault, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section, sections
from signoff.web.versions import require_version, version_of


class Taken(Problem):
    status = 428

    def __init__(self, noun: str, name: str) -> None:
        super().__init__(
            "version_required",
            f"The {noun} {quoted(name)} exists already. To replace it, send its version in "
            "If-Match, or * for whatever it holds.",
        )


@dataclass(frozen=True)
class Stored:
    section: Section[Any, Any]
    row: Any = field(repr=False)
    scope: Scope = field(repr=False)
    # The secrets that were made as it was saved just now.
    generated: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return str(self.row.name)

    @property
    def what(self) -> str:
        return f"the {self.section.noun} {quoted(self.name)}"

    @cached_property
    def entry(self) -> Any:
        return self.section.entry(self.row)

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.section.export(self.row)

    @cached_property
    def secrets(self) -> list[str]:
        """The fields in which a secret is stored."""
        snapshot = self.section.snapshot(self.row)
        return [name for name, value in snapshot.items() if isinstance(value, Hidden)]

    @cached_property
    def version(self) -> str:
        return version_of(self.section.snapshot(self.row))

    @cached_property
    def warnings(self) -> list[Fault]:
        return list(self.section.warn(self.entry, self.scope))


def access_section(member: Member, key: str) -> Section[Any, Any]:
    require_reader(member)
    if key not in sections():
        raise NotFound("section")
    return sections()[key]


def list_entries(member: Member, key: str) -> list[Stored]:
    section = access_section(member, key)
    scope = entries.stored_scope(member.team)
    return [Stored(section, row, scope) for row in scope[key].rows.values() if section.exists(row)]


def find_entry(member: Member, key: str, name: str) -> Stored | None:
    name = entries.name_in({"name": name})
    return next((each for each in list_entries(member, key) if each.name == name), None)


def access_entry(member: Member, key: str, name: str) -> Stored:
    if stored := find_entry(member, key, name):
        return stored
    raise NotFound(sections()[key].noun)


@transaction.atomic
def put_entry(
    member: Member, key: str, data: Mapping[str, Any], version: str | None
) -> tuple[Stored, bool]:
    """The entry as saved, and whether it is new. Only its ``version`` lets one be changed."""
    require_admin(member)
    lock_team(member.team)
    name = entries.name_in(data)
    before, noun = find_entry(member, key, name), sections()[key].noun
    require_version(version, before.version if before else None, f"the {noun} {quoted(name)}")
    outcome = entries.save_entry(member, key, data, as_operator=member.user.is_superuser)
    # A request that is merely repeated changes nothing, and succeeds.
    if before and version is None and outcome.changes:
        raise Taken(noun, name)
    generated = outcome.changes[0].generated if outcome.changes else {}
    return replace(access_entry(member, key, name), generated=generated), before is None


@transaction.atomic
def delete_entry(member: Member, key: str, name: str, version: str | None) -> None:
    require_admin(member)
    lock_team(member.team)
    stored = access_entry(member, key, name)
    require_version(version, stored.version, stored.what)
    entries.remove_entry(member, key, stored.name)
