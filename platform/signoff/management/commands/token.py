from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.members import find_member
from signoff.accounts.tokens import issue_token
from signoff.database import prepare_database
from signoff.management.base import SignoffCommand


class Command(SignoffCommand):
    help = "Print a new API token: token create USER --team TEAM"

    def add_arguments(self, parser: CommandParser) -> None:
        create = parser.add_subparsers(dest="action", required=True).add_parser(
            "create", help="Print a new API token for the user, and nothing else."
        )
        create.add_argument("username", metavar="USER")
        create.add_argument("--team", required=True)
        create.add_argument("--name", default="", help="Says what the token is for.")

    def handle(self, *args: Any, username: str, team: str, name: str, **options: Any) -> None:
        prepare_database()
        self.announce(issue_token(find_member(username, team), None, name))
