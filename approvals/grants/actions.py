"""Making and revoking a grant."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from django.db import transaction
from django.utils import timezone

from agents.access import require_may_act
from agents.kernel.builtins.questions import ask_user
from agents.kernel.change import Change
from approvals.grants.shapes import GrantData, show_grant
from approvals.models import Grant, Request
from signoff.accounts.models import Member, User
from signoff.audit import trail
from signoff.errors import Conflict, Invalid
from signoff.formats.durations import DAY, format_duration, parse_duration
from signoff.text import shorten

LONGEST_SECONDS = 30 * DAY
FOR_THE_SESSION = "session"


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


def make_grant(change: Change, approval: Request, by: User, wish: Wish) -> None:
    if not approval.offers:
        detail = (
            "allow_again: A call always asks if it needs named approvers, may be a repeat, is a "
            "plan, would run without a sandbox, or a hook demands it."
        )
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
    content = {**_for_the_trail(grant), "approval": str(approval.id)}
    change.at_commit(
        *trail.statements(grant.team_id, "grant.created", content, actor=by, subject=grant.id)
    )


@transaction.atomic
def revoke_grant(member: Member, grant: Grant) -> None:
    """It holds for every call that has not started. Revoking twice does no harm."""
    require_may_act(member)
    now = timezone.now()
    if Grant.objects.filter(id=grant.id, revoked_at=None).update(revoked_at=now):
        grant.revoked_at = now
        content = _for_the_trail(grant)
        trail.record(grant.team_id, "grant.revoked", content, actor=member.user, subject=grant.id)


def _for_the_trail(grant: Grant) -> GrantData:
    """A rule may ask about ``ask_user`` too, and the trail holds no question."""
    shown = show_grant(grant)
    if grant.tool == ask_user.name:
        shown["arguments"] = None
    return shown


def _invalid(reason: str) -> Invalid:
    return Invalid("invalid_field", f"allow_again: {reason}", field="allow_again")
