import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from signoff.accounts.members import checked_username
from signoff.accounts.models import Team
from signoff.accounts.operating import find_team
from signoff.audit import erasing
from signoff.audit.exporting import FORMATS, as_line, signed_head
from signoff.audit.reading import Broken, Line, read_key, read_lines
from signoff.audit.signing import public_key
from signoff.audit.verifying import last_head, verify
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand, actions_of, print_in_utf8
from signoff.teamfile.faults import printable


class Command(SignoffCommand):
    help = "Export, verify or erase from a team's audit trail."

    def add_arguments(self, parser: CommandParser) -> None:
        action = actions_of(parser)
        export = action("export", "Print a team's trail.")
        head = action("head", "Print only the signed head, to keep somewhere else.")
        action("key", "Print the public key that this site signs heads with.")
        check = action("verify", "Check an export, without a database. Exits 1 if it is broken.")
        erase = action("erase", "Erase what entries say, for good. The chain still verifies.")
        for each in (export, head, erase):
            each.add_argument("--team", required=True)
        export.add_argument(
            "--format",
            choices=FORMATS,
            default="jsonl",
            help="By default jsonl, which is signed. csv is for reading.",
        )
        check.add_argument("file", metavar="FILE", help="An export, or - for standard input.")
        check.add_argument("--key", metavar="KEY_OR_FILE", help="The public key to trust.")
        check.add_argument(
            "--earlier", metavar="FILE", help="An earlier export or head that FILE must continue."
        )
        whose = erase.add_mutually_exclusive_group(required=True)
        whose.add_argument("--user", help="All that this person did, and all about their account.")
        whose.add_argument(
            "--subject", type=UUID, metavar="ID", help="All about one call, grant or request."
        )
        erase.add_argument("--dry-run", action="store_true", help="Only count them.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        match action:
            case "export":
                self._export(_team(options["team"]), options["format"])
            case "head":
                self.announce(as_line(signed_head(_team(options["team"]))))
            case "key":
                self.announce(public_key())
            case "verify":
                self._verify(options["file"], options["key"], options["earlier"])
            case "erase":
                team = _team(options["team"])
                self._erase(team, options["user"], options["subject"], options["dry_run"])

    def _export(self, team: Team, format: str) -> None:
        print_in_utf8()
        for part in iter(FORMATS[format](team, {}).read, ""):
            self.stdout.write(part, ending="")
        self.stdout.flush()

    def _verify(self, path: str, key: str | None, earlier_path: str | None) -> None:
        # An empty value, as from a variable that is not set, must not turn a check off.
        trusted, earlier = None if key is None else read_key(key), None
        if earlier_path is not None:
            with _lines_of(earlier_path) as lines:
                signed = last_head(lines)
            trusted, earlier = trusted or signed["key"], signed["head"]
        with _lines_of(path) as lines:
            verified = verify(lines, key=trusted, earlier=earlier)
        head, erased = verified.head, f" ({verified.erased:,} erased)" * bool(verified.erased)
        team, at = printable(head["team"], 64), printable(head["at"], 30)
        self.announce(f"Intact: {_entries(head['count'])}{erased} of the team {team}, as of {at}.")
        if earlier:
            self.announce(f"It continues the earlier head, of {_entries(earlier['count'])}.")
        self.announce(f"Signed by {verified.key}.")
        if not trusted:
            self.announce(
                "Anyone can sign a file. Give --key to check that this is the site's key."
            )

    def _erase(self, team: Team, user: str | None, subject: UUID, dry_run: bool) -> None:
        if user is None:
            entries = erasing.entries_about(team, subject)
        else:
            entries = erasing.entries_of_person(team, checked_username(user))
        count = entries.count() if dry_run else erasing.erase(team, entries)
        if not count:
            raise Invalid("no_entries", f"The trail of {team.name} has no such entries to erase.")
        self.announce(f"{'Would erase' if dry_run else 'Erased'} {_entries(count)}.")


def _team(name: str) -> Team:
    prepare_database()
    return find_team(name)


def _entries(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


@contextmanager
def _lines_of(path: str) -> Iterator[Iterator[Line]]:
    piped = path == "-"
    try:
        with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file:
            yield read_lines(file)
    except Broken as fault:
        raise Invalid("broken", f"{'standard input' if piped else path}, {fault}") from None
    except OSError as error:
        raise Invalid("unreadable", f"Cannot read {path}: {error.strerror}.") from None
