import sys
import time
from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.models import Team, User
from signoff.accounts.operating import find_team, find_user
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand, not_empty

# An agent that is at work in someone else's session holds up the last step there.
_PATIENCE_SECONDS = 60


class Command(SignoffCommand):
    help = "Delete a user's data, for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="USER")
        parser.add_argument(
            "--team", type=not_empty, help="Only there. Otherwise the account goes too."
        )
        parser.add_argument("--audit", action="store_true", help="Erase their audit entries too.")
        parser.add_argument(
            "--confirm", metavar="USER", help="The username again, not to be asked."
        )
        parser.add_argument("--dry-run", action="store_true", help="Only show what would go.")

    def handle(self, *args: Any, username: str, audit: bool, **options: Any) -> None:
        # They load the kernel, which `signoff --help` should not wait for.
        from approvals.retention import actions

        prepare_database()
        user, team = find_user(username), find_team(options["team"]) if options["team"] else None
        self._preview(user, team, audit=audit)
        if options["dry_run"]:
            return
        confirm = options["confirm"] or _ask(user)
        if team:
            done = actions.erase_by_command(team, user, confirm, audit=audit)
        else:
            done = actions.erase_everywhere(None, user, confirm, audit=audit)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not done and time.monotonic() < deadline:
            time.sleep(0.2)
            done = actions.work_on(user, team)
        self.announce(actions.outcome_in_words(user.username, done=done))
        if not done:
            self.announce(
                "A running server or worker finishes it. So does this command, run again."
            )

    def _preview(self, user: User, team: Team | None, *, audit: bool) -> None:
        from approvals.retention.holdings import Holdings, in_words, teams_of

        teams = [each for each in teams_of(user) if team in (None, each)]
        if team and not teams:
            raise Invalid("not_a_member", f"The team {team.name} has nothing of {user.username}'s.")
        for each in teams:
            holdings = Holdings(each, user).count()
            self.announce(f"In {each.name}, this deletes:")
            for line in (*in_words(holdings), "their name in usage"):
                self.announce(f"  {line}")
            entries = f"{holdings['audit_entries']:,}"
            self.announce(f"  Audit entries {'erased' if audit else 'that stay'}: {entries}")
            if holdings["named_in"]:
                self.announce(f"  Still named in: {', '.join(holdings['named_in'])}")
        if team is None:
            self.announce("The account is deleted too.")


def _ask(user: User) -> str:
    if not sys.stdin.isatty():
        raise Invalid("not_confirmed", f"Nothing was deleted. Add --confirm {user.username}.")
    try:
        return input("This cannot be undone. To confirm, type the username: ")
    except EOFError:
        return ""
