"""One decision on several approvals. Each is a vote of its own, bound to its own digest."""

from collections.abc import Sequence

from approvals.access import access_request
from approvals.actions import cast_vote
from approvals.models import Request, Vote
from signoff.accounts.models import Member
from signoff.errors import Invalid, Problem

MOST_AT_ONCE = 100


def cast_votes(
    member: Member, chosen: Sequence[tuple[str, str]], decision: Vote.Decision, note: str = ""
) -> list[Request | Problem]:
    """``chosen`` are ids with digests. One that is refused does not stop the others."""
    if not 0 < len(chosen) <= MOST_AT_ONCE:
        detail = f"approvals: Choose from 1 to {MOST_AT_ONCE}."
        raise Invalid("invalid_field", detail, field="approvals")
    outcomes: list[Request | Problem] = []
    for request_id, digest in chosen:
        try:
            approval = access_request(member, request_id, Request.Kind.APPROVAL)
            outcomes.append(cast_vote(member, approval, decision, digest, note))
        except Problem as problem:
            outcomes.append(problem)
    return outcomes
