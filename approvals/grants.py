"""Grants: what a card offers, what a grant then covers, and its end."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, NotRequired, Self

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from typing_extensions import TypedDict

from agents.access import require_may_act
from agents.kernel.change import Change
from agents.kernel.gate import Case
from agents.shapes import show_id, show_time
from agents.tools.base import ToolError
from approvals.models import Grant, Request
from approvals.policy.ruling import Ruling
from signoff.accounts.models import Member, User
from signoff.audit import trail
from signoff.db.rows import fetch
from signoff.errors import Conflict, Invalid
from signoff.formats.digests import json_digest
from signoff.formats.durations import DAY, format_duration, parse_duration
from signoff.text import shorten

LONGEST_SECONDS = 30 * DAY
FOR_THE_SESSION = "session"
_QUOTED_CHARACTERS = 300


class Offer(TypedDict):
    """How far a grant reaches. It covers a later call that would be offered the very same."""

    reach: Literal["arguments", "paths", "tool"]
    digest: NotRequired[str]
    paths: NotRequired[list[str]]
    # For a tool that runs a shell line: its start, or nothing where any line is covered.
    command: NotRequired[str]


class GrantData(TypedDict):
    id: str
    user: str
    agent: str
    tool: str
    reach: str
    description: str
    arguments: dict[str, Any] | None
    """Those that it covers, where it covers no others."""
    rules: list[str]
    session: str | None
    expires_at: str | None
    granted_by: str
    created_at: str
    revoked_at: str | None


@dataclass(frozen=True, slots=True)
class Wish:
    """The offer that an approver took, and for how long. No ``seconds`` is for the session."""

    reach: str
    seconds: int | None

    @classmethod
    def parse(cls, reach: str, lasting: str) -> Self:
        if lasting.strip().lower() == FOR_THE_SESSION:
            return cls(reach, None)
        try:
            seconds = parse_duration(lasting)
        except ValueError as error:
            raise _invalid(f'{error} Or write "{FOR_THE_SESSION}".') from None
        if seconds > LONGEST_SECONDS:
            raise _invalid(f"A grant lasts at most {format_duration(LONGEST_SECONDS)}.")
        return cls(reach, seconds)


def offers_for(case: Case, ruling: Ruling) -> list[Offer]:
    """The narrowest first."""
    offers = [Offer(reach="arguments", digest=json_digest(case.call.arguments))]
    if case.tool.command:
        offers[0]["command"] = shorten(case.tool.command(case.call.arguments), _QUOTED_CHARACTERS)
        # Whatever else might get around a deny rule has to be looked at in its turn.
        return offers if ruling.is_in_doubt else [*offers, Offer(reach="tool", command="")]
    with suppress(ToolError):
        if paths := case.tool.paths and case.tool.paths(case.call.arguments):
            offers.append(Offer(reach="paths", paths=sorted(paths)))
    return [*offers, Offer(reach="tool")]


def describe(offer: Offer, tool: str, agent: str) -> str:
    if offer.get("command"):
        return f"{agent} may run exactly this line, and no part of it alone: {offer['command']}"
    if "command" in offer and offer["reach"] == "tool":
        return f"{agent} may run any command that no other rule asks about or denies"
    reach = {
        "arguments": "with exactly these arguments",
        "paths": f"on {', '.join(offer.get('paths', []))}, with any other arguments",
        "tool": "with any arguments",
    }
    return f"{agent} may call {tool} {reach[offer['reach']]}"


def covering_grant(change: Change, case: Case, ruling: Ruling) -> Grant | None:
    if case.member is None or case.after_unknown or ruling.names_approvers:
        return None
    if case.tool.always_asks or ruling.demands:
        return None
    clauses = (
        "WHERE user_id = %s AND fingerprint = %s AND team_id = %s AND agent = %s"
        " AND revoked_at IS NULL AND (session_id = %s OR session_id IS NULL) ORDER BY id"
    )
    session, agent = change.session, case.frame.agent_path[-1]
    values = (case.member.user_id, case.tool.fingerprint, session.team_id, agent, session.id)
    for grant in fetch(Grant, clauses, *values):
        lasts = grant.expires_at is None or grant.expires_at > change.now
        answers = set(ruling.names) <= set(grant.rules)
        if lasts and answers and grant.offer in offers_for(case, ruling):
            return grant
    return None


def make_grant(change: Change, approval: Request, by: User, wish: Wish) -> None:
    if not approval.offers:
        detail = "allow_again: A call always asks if it needs named approvers, may be a repeat, "
        detail += "would run without a sandbox, or a hook demands it."
        raise Conflict("not_grantable", detail, field="allow_again")
    offers = {offer["reach"]: offer for offer in approval.offers}
    if wish.reach not in offers:
        raise _invalid(f"{shorten(wish.reach, 40)!r} is not offered. Use {' or '.join(offers)}.")
    grant = Grant(
        team_id=approval.team_id,
        user=approval.requester,
        session_id=None if wish.seconds else approval.session_id,
        expires_at=change.now + timedelta(seconds=wish.seconds) if wish.seconds else None,
        agent=approval.agent_path[-1],
        tool=approval.subject.tool,
        fingerprint=approval.fingerprint,
        offer=offers[wish.reach],
        arguments=approval.arguments,
        rules=approval.rules,
        granted_by=by,
        created_at=change.now,
    )
    change.insert(grant)
    content = {**show_grant(grant), "approval": str(approval.id)}
    change.at_commit(
        *trail.statements(grant.team_id, "grant.created", content, actor=by, subject=grant.id)
    )


def grants_of(member: Member) -> QuerySet[Grant]:
    """A member's own. Admins and auditors see the team's."""
    grants = Grant.objects.filter(team=member.team_id).select_related("user", "granted_by")
    return grants if member.oversees else grants.filter(user=member.user_id)


def in_force(grants: QuerySet[Grant]) -> QuerySet[Grant]:
    return grants.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), revoked_at=None)


@transaction.atomic
def revoke_grant(member: Member, grant: Grant) -> None:
    """It holds for every call that has not started. Revoking twice does no harm."""
    require_may_act(member)
    now = timezone.now()
    if Grant.objects.filter(id=grant.id, revoked_at=None).update(revoked_at=now):
        grant.revoked_at = now
        content = show_grant(grant)
        trail.record(grant.team_id, "grant.revoked", content, actor=member.user, subject=grant.id)


def show_grant(grant: Grant) -> GrantData:
    reach = grant.offer["reach"]
    return GrantData(
        id=str(grant.id),
        user=grant.user.username,
        agent=grant.agent,
        tool=grant.tool,
        reach=reach,
        description=describe(grant.offer, grant.tool, grant.agent),
        arguments=grant.arguments if reach == "arguments" else None,
        rules=grant.rules,
        session=show_id(grant.session_id),
        expires_at=show_time(grant.expires_at),
        granted_by=grant.granted_by.username,
        created_at=grant.created_at.isoformat(),
        revoked_at=show_time(grant.revoked_at),
    )


def _invalid(reason: str) -> Invalid:
    return Invalid("invalid_field", f"allow_again: {reason}", field="allow_again")
