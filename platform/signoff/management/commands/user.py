import getpass
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from signoff.accounts import operating
from signoff.accounts.links import LIFETIME, create_password_link, purpose_of_link, set_password
from signoff.accounts.members import add_member, find_member
from signoff.accounts.models import Role
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand
from signoff.signin.identities import is_linked

PASSWORD_BYTES = 1024


class Command(SignoffCommand):
    help = "Add, remove, deactivate or activate a user: user add USER --team TEAM"

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser(
            "add", help="Create the user, and the team and groups if they are new."
        )
        add.add_argument("username", metavar="USER")
        add.add_argument("--team", required=True)
        add.add_argument("--role", choices=Role.values, help="A new member's default is member.")
        add.add_argument("--group", action="append", default=[], help="May be given several times.")
        add.add_argument("--name", help="What agents and pages call them, if not the username.")
        add.add_argument("--time-zone", help="Such as Europe/Oslo. Agents are given their date.")
        add.add_argument("--email", help="Where their notifications and reset links go.")
        add.add_argument("--operator", action="store_true", help="Let them manage the whole site.")
        add.add_argument(
            "--password-stdin",
            action="store_true",
            help="Read the password from standard input, instead of printing a link that sets it.",
        )
        remove = actions.add_parser("remove", help="Remove them from a team, and stop their work.")
        remove.add_argument("--team", required=True)
        deactivate = actions.add_parser(
            "deactivate", help="End their sign-ins, tokens, grants, schedules and work."
        )
        activate = actions.add_parser("activate", help="Let them sign in again.")
        for each in (remove, deactivate, activate):
            each.add_argument("username", metavar="USER")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "add":
            self._add(options)
            return
        prepare_database()
        if action == "remove":
            member = find_member(options["username"], options["team"])
            operating.remove_member(None, member)
            self.announce(f"{member.user.username} is no longer in the team {member.team.name}.")
        else:
            user = operating.find_user(options["username"])
            operating.set_access(None, user, active=action == "activate")
            self.announce(f"{user.username} is {action}d.")

    def _add(self, options: dict[str, Any]) -> None:
        password = _read_password() if options["password_stdin"] else None
        prepare_database()
        member = add_member(
            options["username"],
            options["team"],
            role=options["role"],
            groups=options["group"],
            operator=options["operator"],
            name=options["name"],
            time_zone=options["time_zone"],
            email=options["email"],
        )
        user = member.user
        if password:
            set_password(user, password)
        self.announce(f"{user.username} is in the team {member.team.name}, as {member.role}.")
        if not (user.has_usable_password() or (settings.OIDC and is_linked(user, settings.OIDC))):
            self.announce(
                f"This link {purpose_of_link(user)}. It works once, within {LIFETIME.days} days:"
                f"\n\n    {create_password_link(user)}\n"
            )


def _read_password() -> str:
    try:
        if sys.stdin.isatty():
            password = getpass.getpass()
        else:
            line = sys.stdin.buffer.readline(PASSWORD_BYTES + 8)
            password = line.decode("utf-8-sig").rstrip("\r\n")
    except (UnicodeDecodeError, EOFError):
        password = ""
    if not (
        password.strip() and "\x00" not in password and len(password.encode()) <= PASSWORD_BYTES
    ):
        raise Invalid(
            "invalid_password",
            f"--password-stdin needs a password on standard input: one line of UTF-8 text, of at "
            f"most {PASSWORD_BYTES} bytes.",
        )
    return password
