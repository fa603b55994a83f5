"""An entry in one line, for people. ``settings.AUDIT_WORDINGS`` has a table for each app."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from signoff.audit import chain
from signoff.audit.erasing import Reason
from signoff.audit.shapes import AuditEntryData
from signoff.text import shorten

SUMMARY_CHARACTERS = 240
# In the content of a change that nobody made by hand.
BY_PROVIDER = {"source": "oidc"}


@dataclass(frozen=True, slots=True)
class Wording:
    # A format string or a function. Either is given the content, and the actor's name as ``who``.
    text: str | Callable[[dict[str, Any]], str]
    # The name of a page that takes the entry's subject.
    page: str = ""


def summarise(entry: AuditEntryData) -> str:
    if entry["content"] is None:
        return "Erased"
    who = entry["actor"]["username"] if entry["actor"] else "The operator"
    try:
        if not entry["actor"] and BY_PROVIDER.items() <= entry["content"].items():
            who = "The identity provider"
        text, facts = wordings()[entry["type"]].text, {**entry["content"], "who": who}
        line = text.format_map(facts) if isinstance(text, str) else text(facts)
    except (AttributeError, LookupError, TypeError, ValueError):
        # Entries outlive the code that wrote them, and one that was tampered with must be seen.
        return entry["type"]
    return shorten(" ".join(line[: 2 * SUMMARY_CHARACTERS].split()), SUMMARY_CHARACTERS)


@cache
def wordings() -> dict[str, Wording]:
    tables = map(import_string, settings.AUDIT_WORDINGS)
    return {type: wording for table in tables for type, wording in table.items()}


def _member_added(facts: dict[str, Any]) -> str:
    groups = f", in {', '.join(facts['groups'])}" if facts["groups"] else ""
    if "invited_by" in facts:
        return "{username} accepted {invited_by}'s invitation as {role}".format_map(facts) + groups
    return "{who} added {username} as {role}".format_map(facts) + groups


def _invitation(verb: str) -> Wording:
    def text(facts: dict[str, Any]) -> str:
        note = f": {facts['note']}" if facts["note"] else ""
        return f"{facts['who']} {verb} an invitation to join as {facts['role']}{note}"

    return Wording(text)


def _member_updated(facts: dict[str, Any]) -> str:
    now = {name: change["after"] for name, change in facts["changes"].items()}
    parts = [f"role to {now['role']}"] if "role" in now else []
    parts += [f"groups to {', '.join(now['groups']) or 'none'}"] if "groups" in now else []
    return f"{facts['who']} changed {facts['username']}'s {' and '.join(parts)}"


def _config_updated(facts: dict[str, Any]) -> str:
    return "{who} changed the {kind} {name}: ".format_map(facts) + ", ".join(facts["changes"])


def of_account(verb: str, what: str) -> Wording:
    def text(facts: dict[str, Any]) -> str:
        whose = "their" if facts["who"] == facts["username"] else f"{facts['username']}'s"
        return f"{facts['who']} {verb} {whose} {what}"

    return Wording(text)


def _token(verb: str) -> Wording:
    def text(facts: dict[str, Any]) -> str:
        token = f"the API token “{facts['name']}”" if facts["name"] else "an API token"
        owner = "" if facts["who"] == facts["username"] else f" for {facts['username']}"
        return f"{facts['who']} {verb} {token}{owner}"

    return Wording(text)


def _erased(facts: dict[str, Any]) -> str:
    count = len(facts["entries"])
    what = f"{count:,} {'entry' if count == 1 else 'entries'}"
    if facts["reason"] == Reason.COMMAND:
        return f"The operator erased {what}"
    return f"{what} {'was' if count == 1 else 'were'} erased {Reason(facts['reason']).label}"


WORDINGS: Mapping[str, Wording] = {
    "user.signed_in": Wording("{who} signed in"),
    "user.signed_out": Wording("{who} signed out"),
    "user.sign_in_failed": Wording("Someone failed to sign in as {username}"),
    "user.password_changed": of_account("set", "password"),
    "user.email_changed": of_account("changed", "email address"),
    "user.renamed": of_account("changed", "name"),
    "user.made_operator": Wording("{username} became an operator of the site"),
    "user.no_longer_operator": Wording("{username} is no longer an operator of the site"),
    "user.activated": of_account("activated", "account"),
    "user.deactivated": of_account("deactivated", "account"),
    "user.password_link_issued": Wording("{who} made a link that sets {username}'s password"),
    "turn.cancelled_by_operator": Wording("{who}, an operator, cancelled a turn of {username}'s"),
    "token.created": _token("created"),
    "token.revoked": _token("revoked"),
    "invitation.created": _invitation("made"),
    "invitation.revoked": _invitation("revoked"),
    "member.added": Wording(_member_added),
    "member.updated": Wording(_member_updated),
    "member.removed": Wording("{who} removed {username} from the team"),
    "config.created": Wording("{who} created the {kind} {name}"),
    "config.updated": Wording(_config_updated),
    "config.removed": Wording("{who} removed the {kind} {name}"),
    chain.ERASURE: Wording(_erased),
}
