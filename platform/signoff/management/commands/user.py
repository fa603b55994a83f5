import getpass
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from signoff.accounts import operating
from signoff.accounts.links import (
    create_password_link,
    describe_link,
    set_password,
)
from signoff.accounts.members import add_member, find_member
from signoff.accounts.models import Role
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand, actions_of
from signoff.signin.identities import is_linked

PASSWORD_BYTES = 1024


class Command(SignoffCommand):
    help = "Add, remove, deactivate or activate a user."

    def add_arguments(self, parser: CommandParser) -> None:
        action = actions_of(parser)
        add = action("add", "Create or change a user, and the team and groups if they are new.")
        remove = action("remove", "Remove a user from a team, and stop their work there.")
        deactivate = action("deactivate", "End a user's sign-ins, tokens, grants and work.")
        activate = action("activate", "Let a deactivated user sign in again.")
        for each in (add, remove, deactivate, activate):
            each.add_argument("username", metavar="USER")
        for each in (add, remove):
            each.add_argument("--team", required=True)
        add.add_argument("--role", choices=Role.values, help="A new member's default is member.")
        add.add_argument(
            "--group", action="append", default=[], help="A group to join. Give it once for each."
        )
        add.add_argument("--name", help="What agents and pages call them, if not the username.")
        add.add_argument("--time-zone", metavar="ZONE", help="Such as Europe/Oslo. By default UTC.")
        add.add_argument("--email", metavar="ADDRESS", help="For notifications and reset links.")
        add.add_argument("--operator", action="store_true", help="Let them manage the whole site.")
        add.add_argument(
            "--password-stdin",
            action="store_true",
            help="Read the password from standard input, instead of printing a link that sets it.",
        )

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
        if not user.is_active:
            self.announce(f"The account is deactivated. `signoff user activate {user}` lets it in.")
        elif not (user.has_usable_password() or (settings.OIDC and is_linked(user, settings.OIDC))):
            self.announce(describe_link(user, create_password_link(user)))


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
