from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.links import describe_link
from signoff.accounts.operating import find_user, issue_password_link
from signoff.db.migrating import prepare_database
from signoff.management.base import SignoffCommand, actions_of
from signoff.signin.second_factor import reset_second_factor


class Command(SignoffCommand):
    help = "Let a user back in who lost their password or second factor."

    def add_arguments(self, parser: CommandParser) -> None:
        action = actions_of(parser)
        password = action("password", "Print a link on which the user chooses a new password.")
        second_factor = action("second-factor", "Turn off the user's two-step sign-in.")
        for each in (password, second_factor):
            each.add_argument("username", metavar="USER")

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database()
        user = find_user(options["username"])
        if options["action"] == "second-factor":
            reset_second_factor(user)
            self.announce(f"Two-step sign-in is off for {user}, who can now set it up again.")
        else:
            self.announce(describe_link(user, issue_password_link(None, user)))
