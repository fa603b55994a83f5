import io
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand
from signoff.teamfile.applying import apply_file
from signoff.teamfile.changes import describe_outcome
from signoff.teamfile.faults import describe_faults


class Command(SignoffCommand):
    help = "Create or update what a team file declares, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="YAML or JSON; - reads standard input.")
        parser.add_argument("--dry-run", action="store_true", help="Show the changes, save none.")
        parser.add_argument(
            "--prune",
            action="store_true",
            help="Remove what the file does not declare, other than groups and pauses.",
        )

    def handle(self, *args: Any, file: str, dry_run: bool, prune: bool, **options: Any) -> None:
        source = "standard input" if file == "-" else file
        content = _read(file)
        prepare_database()
        outcome = apply_file(content, source, dry_run=dry_run, prune=prune)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A locale may lack some letters.
        for warning in describe_faults(outcome.warnings, source):
            self.stderr.write(f"warning: {warning}", self.style.WARNING)
        self.announce("\n".join(describe_outcome(outcome, dry_run=dry_run)))


def _read(file: str) -> bytes:
    most = settings.LIMITS.team_file_bytes + 1  # Enough to tell that it is too large.
    try:
        if file == "-":
            return sys.stdin.buffer.read(most)
        with open(file, "rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise Invalid("unreadable_file", f"Cannot read {file}: {error.strerror}.") from None
