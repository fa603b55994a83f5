"""Saying what became of a call that may or may not have run."""

from approvals.actions.locking import check_note, locked, require_pending
from approvals.inbox.lifecycle import settle_request
from approvals.models import Request
from signoff.accounts.models import Member
from signoff.errors import Forbidden


def acknowledge_unknown(
    member: Member,
    unknown: Request,
    note: str = "",
    finding: Request.Finding = Request.Finding.UNCLEAR,
) -> Request:
    """Record what a person found. The call's status stays unknown, and nothing runs."""
    check_note(note)
    with locked(member, unknown, "acknowledge_unknown") as (change, member, unknown):
        if unknown.requester_id != member.user_id and not member.is_admin:
            detail = f"Only {unknown.requester.display_name} or an admin can say what happened."
            raise Forbidden("not_yours", detail)
        require_pending(change, unknown)
        change.update(unknown, finding=finding)
        settle_request(change, unknown, Request.Status.ACKNOWLEDGED, member.user, note)
    return unknown
