"""Makes a team match a file, all or nothing."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction

from signoff.accounts.members import checked_name
from signoff.accounts.models import Team
from signoff.accounts.teams import lock_team
from signoff.errors import Invalid
from signoff.teamfile import entries
from signoff.teamfile.changes import Action, Change, Outcome
from signoff.teamfile.faults import Fault, Path, Refused, near_miss, quoted
from signoff.teamfile.reading import Document, read_document
from signoff.teamfile.recording import record_changes
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import sections
from signoff.teamfile.specs import unknown_field


def apply_file(
    content: bytes, source: str, *, dry_run: bool = False, prune: bool = False
) -> Outcome:
    """Act as the operator. ``source`` names the file in messages. Raises ``Refused``."""
    application = _Application(read_document(content, source))
    with transaction.atomic():
        outcome = application.run(prune)
        # A dry run does all the work, so it cannot differ from the real one.
        transaction.set_rollback(dry_run)
    return outcome


class _Application:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.faults = list(document.faults)
        self.warnings = list(document.warnings)
        self.changes: list[Change] = []
        # If the team's name is misspelt, all that the file refers to seems to be missing.
        self.doubts: list[Fault] = []

    def run(self, prune: bool) -> Outcome:
        declared = self._declared()
        team = self._team()
        shelves = entries.load_shelves(team, declared, prune=prune)
        scope = Scope(team, shelves, as_operator=True, takes_secrets=False)
        checked = dict(self._check(declared, scope))
        if self.faults:
            raise Refused(self.document.place(self.doubts + self.faults), self.document.source)
        self.warnings += self.doubts
        self.changes += filter(None, (entries.save(each, scope) for each in checked.values()))
        self._prune(scope)
        for path, each in checked.items():
            self.warnings += (fault.under(*path) for fault in each.section.warn(each.entry, scope))
        record_changes(team, self.changes, None)
        return Outcome(team.name, self.changes, self.document.place(self.warnings))

    def _declared(self) -> dict[str, list[Any]]:
        top = self.document.root.value
        if not isinstance(top, dict):
            fault = Fault((), 'A team file is a mapping that starts with "team: NAME".')
            raise Refused(self.document.place([fault]), self.document.source)
        known = ["team", *sections()]
        self.faults += (unknown_field((key,), known) for key in top if key not in known)
        declared = {}
        for key in sections():
            items = top.get(key) or []
            if isinstance(items, list | str):
                listed = [items] if isinstance(items, str) else items
                declared[key] = [{"name": x} if isinstance(x, str) else x for x in listed]
            else:
                self.faults.append(Fault((key,), 'Must be a list. Start each entry with "- ".'))
        return declared

    def _team(self) -> Team:
        """If the file names none, an unsaved one, so that the other faults are found too."""
        given = self.document.root.value.get("team")
        if not isinstance(given, str):
            self.faults.append(Fault(("team",), 'Name the team, as in "team: acme".'))
            return Team()
        try:
            team, created = Team.objects.get_or_create(name=checked_name(given, "team"))
        except Invalid as error:
            self.faults.append(Fault(("team",), error.detail))
            return Team()
        if created:
            self.changes.append(Change(Action.CREATED, "team", team.name))
            others = list(Team.objects.exclude(id=team.id).values_list("name", flat=True))
            if near_miss(team.name, others):
                self.doubts.append(Fault(("team",), "This team is new.", team.name, others))
        return lock_team(team)

    def _check(
        self, declared: dict[str, list[Any]], scope: Scope
    ) -> Iterator[tuple[Path, entries.Checked]]:
        for key, items in declared.items():
            section = sections()[key]
            first: dict[str, int] = {}
            for index, data in enumerate(items):
                name = entries.name_in(data)
                if name and first.setdefault(name, index) != index:
                    line = self.document.line((key, first[name]))
                    reason = (
                        f"The {section.noun} {quoted(name)} is already declared on line {line}."
                    )
                    self.faults.append(Fault((key, index, "name"), reason))
                result = entries.check(section, data, scope)
                if isinstance(result, entries.Checked):
                    yield (key, index), result
                else:
                    self.faults += (fault.under(key, index) for fault in result)

    def _prune(self, scope: Scope) -> None:
        for key, section in reversed(sections().items()):
            for name in sorted(scope[key].pruned):
                self.changes.append(entries.remove(section, scope[key].rows.pop(name)))
