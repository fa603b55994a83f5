from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser

from signoff.accounts.members import find_member
from signoff.accounts.operating import require_active
from signoff.accounts.scopes import Scope
from signoff.accounts.tokens import issue_token, withdraw_token
from signoff.db.migrating import prepare_database
from signoff.management.base import SignoffCommand, actions_of, not_empty


class Command(SignoffCommand):
    help = "Create, list or revoke API tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        action = actions_of(parser)
        create = action("create", "Print a new token for a user, and nothing else.")
        listing = action("list", "Print a user's tokens, one a line.")
        revoke = action("revoke", "Revoke a token.")
        for each in (create, listing, revoke):
            each.add_argument("username", metavar="USER", help="A person, or NAME.service.")
            each.add_argument("--team", required=True)
        create.add_argument("--name", default="", help="What the token is for.")
        create.add_argument(
            "--scope",
            action="append",
            help=f"One of {', '.join(Scope.values)}, or several with commas. The default is all.",
        )
        create.add_argument(
            "--expires-after",
            type=not_empty,
            metavar="DURATION",
            help="Such as 12h or 90d. The default is never.",
        )
        revoke.add_argument("id", metavar="ID", help="As `signoff token list` prints it.")

    def handle(self, *args: Any, action: str, username: str, team: str, **options: Any) -> None:
        prepare_database()
        member = find_member(username, team)
        if action == "create":
            require_active(member.user)
            terms = {"scopes": options["scope"], "expires_after": options["expires_after"]}
            self.announce(issue_token(member, None, options["name"], **terms))
        elif action == "revoke":
            withdraw_token(member, options["id"], None)
            self.announce("The token is revoked.")
        else:
            for token in member.tokens.order_by("id"):
                self.announce(
                    f"{token.id}  …{token.ending}  {','.join(token.scopes)}  "
                    f"expires {_when(token.expires_at)}  used {_when(token.last_used_at)}  "
                    f"{token.name!r}"
                )


def _when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%dT%H:%MZ}" if moment else "never"
