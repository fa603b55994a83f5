"""Checking and saving entries. A file, a form and the API all come this way."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from signoff.accounts.models import Member, Team
from signoff.accounts.teams import lock_team, require_admin
from signoff.errors import Conflict, NotFound
from signoff.teamfile.changes import Action, Change, Outcome, differences
from signoff.teamfile.faults import Fault, Refused, quoted
from signoff.teamfile.recording import record_changes
from signoff.teamfile.scope import Scope, Shelf
from signoff.teamfile.sections import Section, sections
from signoff.teamfile.specs import Entry, parse

USERS_NAMED = 5


@dataclass(frozen=True)
class Checked:
    """An entry without faults, and the row that it will go into."""

    section: Section[Any, Any]
    entry: Entry
    row: Any


@transaction.atomic
def save_entry(member: Member, key: str, data: Mapping[str, Any], *, as_operator: bool) -> Outcome:
    """Create or replace one entry of the section ``key``. Unlike a file, it may hold a secret.

    Raises ``Refused``, whose faults have paths within the entry.
    """
    checked, scope = _check_alone(member, key, data, as_operator, lock_team(member.team))
    change = save(checked, scope)
    warnings = list(checked.section.warn(checked.entry, scope))
    changes = [change] if change else []
    record_changes(member.team, changes, member.user)
    return Outcome(member.team.name, changes, warnings)


@transaction.atomic
def remove_entry(member: Member, key: str, name: str) -> Outcome:
    """Raises ``Conflict`` while another entry refers to this one."""
    require_admin(member)
    scope, section = stored_scope(lock_team(member.team)), sections()[key]
    row = scope[key].rows.get(name)
    if row is None or not section.exists(row):
        raise NotFound(section.noun)
    if users := [f"the {by.noun} {quoted(user)}" for by, user in users_of(key, name, scope)]:
        more = f" and {len(users) - USERS_NAMED} more" if len(users) > USERS_NAMED else ""
        raise Conflict(
            "in_use",
            f"The {section.noun} {quoted(name)} is used by {', '.join(users[:USERS_NAMED])}{more}. "
            "Change that first.",
        )
    changes = [remove(section, row)]
    record_changes(member.team, changes, member.user)
    return Outcome(member.team.name, changes, [])


def users_of(key: str, name: str, scope: Scope) -> Iterator[tuple[Section[Any, Any], str]]:
    """The other entries that could not be saved again without this one."""
    for section in sections().values():
        for user, row in scope[section.key].rows.items():
            if section.exists(row) and (section.key, user) != (key, name):
                watched = replace(scope, required=set())
                check(section, section.export(row), watched)
                if (key, name) in watched.required:
                    yield section, user


def stored_scope(team: Team) -> Scope:
    """The team as it stands."""
    return Scope(team, load_shelves(team, {}), as_operator=True, takes_secrets=False)


def draft_entry(member: Member, key: str, data: Mapping[str, Any], *, as_operator: bool) -> Any:
    """The row as ``save_entry`` would leave it, but not saved."""
    checked, scope = _check_alone(member, key, data, as_operator, member.team)
    checked.section.fill(checked.entry, checked.row, scope)
    return checked.row


def stored_entries(team: Team, key: str) -> dict[str, dict[str, Any]]:
    """The section's entries by name, each as ``save_entry`` would take it back."""
    section = sections()[key]
    return {row.name: section.export(row) for row in section.rows(team) if section.exists(row)}


def load_shelves(
    team: Team, declared: Mapping[str, Sequence[Any]], *, prune: bool = False
) -> dict[str, Shelf]:
    """An entry with faults still counts as declared, so that those who name it are not blamed."""
    shelves = {}
    for key, section in sections().items():
        rows = {row.name: row for row in section.rows(team)}
        stored = {name for name, row in rows.items() if section.exists(row)}
        names = {name for data in declared.get(key, ()) if (name := name_in(data))}
        pruned = stored - names if prune and section.prunable else set()
        names |= (stored - pruned) | section.built_in | section.discovered(team)
        shelves[key] = Shelf(section.noun, section.advice, rows, names, pruned)
    return shelves


def name_in(data: Any) -> str:
    name = data.get("name") if isinstance(data, dict) else None
    return unicodedata.normalize("NFC", name).strip() if isinstance(name, str) else ""


def check(section: Section[Any, Any], data: Any, scope: Scope) -> Checked | list[Fault]:
    entry, faults = parse(section.spec, data, scope)
    if entry is None:
        return faults
    row = scope[section.key].rows.get(entry.name) or section.table(team=scope.team)
    return list(section.check(entry, row, scope)) or Checked(section, entry, row)


def save(checked: Checked, scope: Scope) -> Change | None:
    section, entry, row = checked.section, checked.entry, checked.row
    before = None if row._state.adding or not section.exists(row) else section.snapshot(row)
    section.fill(entry, row, scope)
    generated = section.generate(row)
    scope[section.key].rows[entry.name] = row
    if before is None:
        row.save()
        return Change(
            Action.CREATED,
            section.noun,
            entry.name,
            entry=section.snapshot(row),
            generated=generated,
        )
    if fields := differences(before, section.snapshot(row)):
        row.save()
        return Change(Action.UPDATED, section.noun, entry.name, fields, generated=generated)
    return None


def remove(section: Section[Any, Any], row: Any) -> Change:
    """Like ``save``, it leaves ``record_changes`` to the end of the caller's transaction."""
    change = Change(Action.REMOVED, section.noun, row.name, entry=section.snapshot(row))
    section.remove(row)
    return change


def _check_alone(
    member: Member, key: str, data: Mapping[str, Any], as_operator: bool, team: Team
) -> tuple[Checked, Scope]:
    require_admin(member)
    shelves = load_shelves(team, {key: [dict(data)]})
    scope = Scope(team, shelves, as_operator, takes_secrets=True, saved_by=member.user)
    result = check(sections()[key], dict(data), scope)
    if not isinstance(result, Checked):
        raise Refused(result)
    return result, scope
