from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agents.skills import actions
from agents.skills.bundles import Bundle
from agents.skills.models import Skill
from agents.skills.sources import read_folder, read_upload, skill_folders
from signoff.accounts.members import find_member
from signoff.accounts.models import Team, User
from signoff.accounts.operating import find_team
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid, Problem
from signoff.management.base import SignoffCommand, not_empty
from signoff.teamfile.faults import Fault, printable, quoted


class Command(SignoffCommand):
    help = "Add, list or remove skills."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="action", required=True)
        add = verbs.add_parser("add", help="Add or replace skills, all or none.")
        what = "A skill's folder, a folder of such folders, a SKILL.md or a zip."
        add.add_argument("paths", metavar="PATH", nargs="+", type=Path, help=what)
        remove = verbs.add_parser("remove", help="Delete a skill.")
        remove.add_argument("name", metavar="NAME")
        for verb in (add, remove, verbs.add_parser("list", help="Print names and descriptions.")):
            verb.add_argument("--team", required=True)
            verb.add_argument(
                "--user", type=not_empty, help="That member's own skills, instead of the team's."
            )

    def handle(self, *args: Any, action: str, team: str, user: str | None, **options: Any) -> None:
        prepare_database()
        found, owner = find_team(team), find_member(user, team).user if user else None
        skills = {skill.name: skill for skill in Skill.objects.filter(team=found, owner=owner)}
        if action == "add":
            self.announce("\n".join(_add(found, owner, _read_all(options["paths"]))))
        elif action == "list":
            for name, skill in sorted(skills.items()):
                self.announce(f"{name}\t{printable(skill.description, 200)}")
        elif (name := options["name"]) in skills:
            actions.remove_skill(skills[name])
            self.announce(f"Removed {name}.")
        else:
            fault = Fault((), f"There is no skill {quoted(name)}.", name, skills)
            raise Invalid("no_skill", fault.message)


@transaction.atomic
def _add(team: Team, owner: User | None, bundles: list[Bundle]) -> list[str]:
    lines = []
    for bundle in bundles:
        skill, is_new = actions.store_skill(team, owner, bundle, replace=True)
        lines.append(f"{'Added' if is_new else 'Replaced'} {skill.name}.")
        lines += [f"  Warning: {warning}" for warning in bundle.manifest.warnings]
    return lines


def _read_all(paths: list[Path]) -> list[Bundle]:
    bundles: dict[str, Bundle] = {}
    for path in paths:
        for source in skill_folders(path) if path.is_dir() else [path]:
            bundle = _read(source)
            if bundles.setdefault(name := bundle.manifest.name, bundle) is not bundle:
                raise Invalid("name_taken", f"{source}: Another of these is named {name} too.")
    return list(bundles.values())


def _read(path: Path) -> Bundle:
    try:
        if path.is_dir():
            return read_folder(path)
        with path.open("rb") as stream:
            return read_upload(stream)
    except Problem as problem:
        raise Invalid(problem.code, f"{path}: {problem.detail}") from None
