"""Approving and rejecting calls."""

from collections.abc import Sequence

from agents.kernel.calls import release_call, settle_call
from agents.kernel.change import Change
from agents.models import Call, EventType
from approvals.actions.locking import check_note, locked, read_votes, require_pending
from approvals.grants.actions import Wish, make_grant
from approvals.inbox.access import access_request, counts_for, group_names, has_had_say
from approvals.inbox.lifecycle import report, settle_request
from approvals.models import Request, Requirement, Vote
from signoff.accounts.models import Member
from signoff.errors import Conflict, Forbidden, Invalid, Problem
from signoff.service_accounts.keeping import is_tied

MOST_AT_ONCE = 100
_AS_ONE = "A service account and whoever made it a token count as one person."

# What the model is told.
_REJECTED = "Not run: {user} rejected this call."
_REJECTION_NOTE = " Their note:\n{note}"
_SENT_BACK = (
    "{user} sent the plan back, and the session is still in plan mode. Revise the plan and submit "
    "it again, or ask what should change."
)


def cast_vote(
    member: Member,
    approval: Request,
    decision: Vote.Decision,
    digest: str,
    note: str = "",
    allow_again: Wish | None = None,
) -> Request:
    """One rejection settles an approval. Otherwise it is settled once every requirement is met."""
    check_note(note)
    if allow_again and decision != Vote.Decision.APPROVE:
        detail = "allow_again: A rejection grants nothing. Leave this out."
        raise Invalid("invalid_field", detail, field="allow_again")
    with locked(member, approval, "cast_vote") as (change, member, approval):
        requirements = require_approver(change, member, approval, digest)
        if approval.has_vote_by(member.user_id):
            raise Conflict("already_voted", "You have already voted on this approval.")
        if has_had_say(member.user, approval):
            raise Conflict("already_voted", f"A vote that counts as yours is in. {_AS_ONE}")
        if allow_again:
            make_grant(change, approval, member.user, allow_again)
        vote = Vote(
            request=approval,
            user=member.user,
            decision=decision,
            digest=digest,
            note=note,
            counts_for=[str(requirement.id) for requirement in requirements],
            created_at=change.now,
        )
        change.insert(vote)
        read_votes(approval)
        change.update(approval, updated_at=change.now)
        report(change, EventType.APPROVAL_VOTED, approval)
        _count_votes(change, approval, vote)
        if allow_again and approval.is_pending:
            detail = "allow_again: Only the vote that approves the call can make a grant."
            raise Conflict("not_grantable", detail, field="allow_again")
    return approval


def cast_votes(
    member: Member, chosen: Sequence[tuple[str, str]], decision: Vote.Decision, note: str = ""
) -> list[Request | Problem]:
    """``chosen`` are ids with digests. Each is a vote of its own, and a refusal stops no other."""
    if not 0 < len(chosen) <= MOST_AT_ONCE:
        detail = f"approvals: Choose from 1 to {MOST_AT_ONCE}."
        raise Invalid("invalid_field", detail, field="approvals")
    check_note(note)
    outcomes: list[Request | Problem] = []
    for request_id, digest in chosen:
        try:
            approval = access_request(member, request_id, Request.Kind.APPROVAL)
            outcomes.append(cast_vote(member, approval, decision, digest, note))
        except Problem as problem:
            outcomes.append(problem)
    return outcomes


def _count_votes(change: Change, approval: Request, vote: Vote) -> None:
    if vote.decision == Vote.Decision.REJECT:
        settle_request(change, approval, Request.Status.REJECTED, vote.user, vote.note)
        told = _SENT_BACK if approval.is_plan else _REJECTED
        result = told.format(user=vote.user.username)
        if vote.note:
            result += _REJECTION_NOTE.format(note=vote.note)
        settle_call(change, approval.subject, Call.Status.REJECTED, result)
    elif all(
        approval.approvals_for(needed) >= needed.count for needed in approval.requirements.all()
    ):
        settle_request(change, approval, Request.Status.APPROVED, vote.user, vote.note)
        release_call(change, approval.subject)


def require_approver(
    change: Change, member: Member, approval: Request, digest: str
) -> list[Requirement]:
    """Return the requirements that the member's vote counts for."""
    requirements = counts_for(member, group_names(member), approval)
    if not requirements:
        why = f" {_AS_ONE}" if is_tied(member.user, [approval.requester]) else ""
        raise Forbidden("not_an_approver", f"This needs {approval.needs}.{why}")
    require_pending(change, approval)
    if digest != approval.digest:
        detail = (
            "digest: The call has been edited, or this is not its digest. Read the approval again."
        )
        raise Conflict("stale_digest", detail, field="digest")
    return requirements
