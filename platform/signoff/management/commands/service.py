from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from signoff.accounts import roster
from signoff.accounts.members import checked_name
from signoff.accounts.models import Member, Role, Team
from signoff.accounts.teams import lock_team
from signoff.db.migrating import prepare_database
from signoff.errors import NotFound
from signoff.management.base import SignoffCommand
from signoff.service_accounts.actions import accounts_in, add_account, username_for


class Command(SignoffCommand):
    help = "Add, list or remove service accounts: service add NAME --team TEAM"

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Create NAME.service, or change its role or groups.")
        listing = actions.add_parser("list", help="Print the team's service accounts.")
        remove = actions.add_parser("remove", help="Remove one, with its tokens.")
        for action in (add, listing, remove):
            action.add_argument("--team", required=True)
        for action in (add, remove):
            action.add_argument("name", metavar="NAME")
        add.add_argument("--role", choices=Role.values, help="A new one's default is member.")
        add.add_argument("--group", action="append", help="May be given several times.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        prepare_database()
        team = Team.objects.filter(name=checked_name(options["team"], "team")).first()
        if team is None:
            raise NotFound("team")
        if action == "add":
            self.announce(_describe(_add(team, options["name"], options["role"], options["group"])))
        elif action == "remove":
            self.announce(f"Removed {_remove(team, options['name'])}, with its tokens.")
        else:
            for account in accounts_in(team).order_by("user__username"):
                self.announce(_describe(account))


@transaction.atomic
def _add(team: Team, name: str, role: str | None, groups: list[str] | None) -> Member:
    if account := _claim(team, name):
        roster.set_standing(account, None, role=role, groups=groups)
        return account
    return add_account(team, name, None, role=role or Role.MEMBER, groups=groups or ())


@transaction.atomic
def _remove(team: Team, name: str) -> str:
    if (account := _claim(team, name)) is None:
        raise NotFound("service account")
    roster.dismiss(account, None)
    return account.user.username


def _claim(team: Team, name: str) -> Member | None:
    return accounts_in(lock_team(team)).filter(user__username=username_for(name)).first()


def _describe(account: Member) -> str:
    groups = ", ".join(roster.group_names(account)) or "no group"
    return f"{account.user.username}: {account.role}, in {groups}"
