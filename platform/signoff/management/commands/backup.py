import signal
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.models import Team
from signoff.backup.installation import CHECK_SETTINGS, describe_database
from signoff.backup.making import Made, make_backup, new_backup_file
from signoff.errors import Invalid, Unavailable
from signoff.management.base import SignoffCommand

_MOST_WARNINGS = 100


class Command(SignoffCommand):
    help = "Write the database, keys and files to one archive, while serving."
    _warnings = 0

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="A new file, or - for standard output.")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it clears up.
        try:
            made = self._write(file)
        except OSError as error:
            cause = f"{error.strerror or error}{f' ({error.filename})' if error.filename else ''}"
            raise Unavailable("backup_failed", f"The backup failed: {cause}.") from error
        if not Team.objects.exists():  # Other commands make one when DATABASE_URL is forgotten.
            self._warn(f"The database is blank: it has no team. {CHECK_SETTINGS}")
        warnings = f" Warnings: {self._warnings:,}." if self._warnings else ""
        (self.stderr if file == "-" else self.stdout).write(
            f"Backed up {made.rows:,} rows of {describe_database()}, "
            f"and {made.files:,} files.{warnings} "
            "The backup holds the site's keys, so keep it secret.",
            str,
        )

    def _write(self, file: str) -> Made:
        if file != "-":
            with new_backup_file(Path(file)) as stream:
                return make_backup(stream, self._warn)
        if sys.stdout.isatty():
            raise Invalid("terminal", "A backup is not text. Redirect it, or name a file.")
        made = make_backup(sys.stdout.buffer, self._warn)
        sys.stdout.buffer.flush()
        return made

    def _warn(self, text: str) -> None:
        self._warnings += 1
        if self._warnings <= _MOST_WARNINGS:
            self.stderr.write(f"warning: {text}", self.style.WARNING)
