import signal
import sys
from typing import Any, BinaryIO

from django.core.management.base import CommandParser

from signoff.backup.installation import describe_database
from signoff.backup.restoring import restore_backup
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand


class Command(SignoffCommand):
    help = "Fill an empty database and data directory from a backup."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="A backup, or - for standard input.")
        parser.add_argument(
            "--planned-move",
            action="store_true",
            help="The old site has done nothing since the backup, and stays off. "
            "Work then goes on where it was, and no team is paused.",
        )

    def handle(self, *args: Any, file: str, planned_move: bool, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it clears up.
        with _open(file) as stream:
            restored = restore_backup(stream, planned_move=planned_move)
        made_at = f"{restored.made_at:%Y-%m-%d %H:%M} UTC"
        self.announce(f"Restored the backup of {made_at} into {describe_database()}.")
        if planned_move:
            self.announce(
                "Nothing was held back. What the old site has done since then would be done "
                "again, so start this one only if that is nothing, and keep the old one off."
            )
        for note in restored.notes:
            self.announce(note)
        self.announce(
            "Environment variables are not in a backup, nor the secrets that they hold. "
            "Set them as they were, and run `signoff doctor`."
        )


def _open(file: str) -> BinaryIO:
    if file == "-" and sys.stdin.isatty():
        raise Invalid("terminal", "Pipe a backup into this command, or name its file.")
    try:
        return open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-")
    except OSError as error:
        raise Invalid("unreadable_file", f"Cannot read {file}: {error.strerror}.") from None
