from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.operating import find_team
from signoff.db.migrating import prepare_database
from signoff.management.base import SignoffCommand, print_in_utf8
from signoff.teamfile.exporting import export_team


class Command(SignoffCommand):
    help = "Print a team as a team file, without secrets."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--team", required=True)

    def handle(self, *args: Any, team: str, **options: Any) -> None:
        prepare_database()
        print_in_utf8()
        self.announce(export_team(find_team(team)))
