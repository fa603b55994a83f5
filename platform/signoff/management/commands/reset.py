from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.links import LIFETIME, purpose_of_link
from signoff.accounts.members import checked_username
from signoff.accounts.models import User
from signoff.accounts.operating import issue_password_link
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand
from signoff.signin.second_factor import reset_second_factor


class Command(SignoffCommand):
    help = "Let a user back in: reset password USER, reset second-factor USER"

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, text in [
            ("password", "Print a link on which they choose a new password."),
            ("second-factor", "Turn off their two-step sign-in."),
        ]:
            actions.add_parser(name, help=text).add_argument("username", metavar="USER")

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database()
        username = checked_username(options["username"])
        if (user := User.objects.filter(username=username).first()) is None:
            raise Invalid("unknown_user", f"There is no user {username}.")
        if options["action"] == "second-factor":
            reset_second_factor(user)
            self.announce(f"Two-step sign-in is off for {user}, who can now set it up again.")
        else:
            self.announce(
                f"This link {purpose_of_link(user)}. It works once, within {LIFETIME.days} days:"
                f"\n\n    {issue_password_link(None, user)}\n"
            )
