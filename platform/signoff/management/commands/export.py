import io
import sys
from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.operating import find_team
from signoff.db.migrating import prepare_database
from signoff.management.base import SignoffCommand
from signoff.teamfile.exporting import export_team


class Command(SignoffCommand):
    help = "Print a team file, without secrets: export --team TEAM"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--team", required=True)

    def handle(self, *args: Any, team: str, **options: Any) -> None:
        prepare_database()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # The output is a file, whatever the locale.
        self.announce(export_team(find_team(team)))
