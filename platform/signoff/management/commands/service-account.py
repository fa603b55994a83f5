from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from signoff.accounts import roster
from signoff.accounts.models import Member, Role, Team
from signoff.accounts.operating import find_team
from signoff.accounts.teams import lock_team
from signoff.db.migrating import prepare_database
from signoff.errors import NotFound
from signoff.management.base import SignoffCommand, actions_of
from signoff.service_accounts.actions import accounts_in, add_account, username_for


class Command(SignoffCommand):
    help = "Add, list or remove service accounts, which programs act as."

    def add_arguments(self, parser: CommandParser) -> None:
        action = actions_of(parser)
        add = action("add", "Create NAME.service, or change its role or groups.")
        listing = action("list", "Print the team's service accounts.")
        remove = action("remove", "Remove a service account, with its tokens.")
        for each in (add, listing, remove):
            each.add_argument("--team", required=True)
        for each in (add, remove):
            each.add_argument("name", metavar="NAME")
        add.add_argument("--role", choices=Role.values, help="A new one's default is member.")
        add.add_argument(
            "--group",
            action="append",
            help="A group that exists. Give it once for each: together they replace its groups.",
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        prepare_database()
        team = find_team(options["team"])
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
