"""Raising a budget that a turn waits for, or refusing to."""

from agents import sql
from agents.kernel.turns import resume_frame
from agents.models import Frame
from approvals.actions.locking import check_note, locked, require_pending
from approvals.budgets.top_ups import Amount, top_up
from approvals.inbox.lifecycle import settle_request
from approvals.inbox.shapes import in_full
from approvals.models import Request, Vote
from signoff.accounts.models import Member
from signoff.errors import Forbidden


def decide_top_up(
    member: Member, request: Request, decision: Vote.Decision, amount: Amount, note: str = ""
) -> Request:
    """A rejection ends the turn's frames that wait for this budget."""
    check_note(note)
    with locked(member, request, "decide_top_up") as (change, member, request):
        if not member.is_admin:
            raise Forbidden("admins_only", "Only an admin may raise a budget.")
        require_pending(change, request)
        if decision == Vote.Decision.APPROVE:
            added = top_up(change, request, amount)
            change.update(request, budget=request.budget | {"added": added})
            status, settled = Request.Status.APPROVED, [request]
        else:
            status, settled = Request.Status.REJECTED, [request, *_alike_in_turn(request)]
        for each in settled:
            settle_request(change, each, status, member.user, note)
            resume_frame(change, sql.get(Frame, each.frame_id))
    return request


def _alike_in_turn(request: Request) -> list[Request]:
    pending = Request.objects.filter(
        turn=request.turn_id, kind=request.kind, status=Request.Status.PENDING
    )
    others = in_full(pending.exclude(id=request.id)).order_by("id")
    return [other for other in others if other.budget["key"] == request.budget["key"]]
