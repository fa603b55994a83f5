"""What turning plan mode on or off does to the calls that wait. The session is locked."""

from agents.kernel.calls import settle_call
from agents.kernel.change import Change
from agents.models import Call
from agents.models.history import SUBMIT_PLAN_NAME
from approvals.gate import texts
from approvals.gate.noting import note_ruling
from approvals.inbox.lifecycle import settle_request
from approvals.inbox.shapes import in_full
from approvals.models import Effect, Request
from approvals.policy.ruling import Basis, Ruling


def deny_waiting_changes(change: Change) -> None:
    """Nobody is left to approve what would be denied. A call with no card is judged again."""
    for call in _withdraw_cards(change, call__changes=True):
        findings = tuple(call.ruling["findings"])
        note_ruling(change, call, Ruling(Effect.DENY, Basis.PLAN_MODE, findings=findings), {})
        settle_call(change, call, Call.Status.DENIED, texts.DENIALS[Basis.PLAN_MODE])


def cancel_review(change: Change) -> None:
    """Also one that is approved and has yet to run, or it could end a later spell of the mode."""
    _withdraw_cards(change, call__tool=SUBMIT_PLAN_NAME)
    waiting = (Call.Status.PENDING, Call.Status.AWAITING_APPROVAL)
    calls = Call.objects.filter(frame=change.session.id, tool=SUBMIT_PLAN_NAME, status__in=waiting)
    for call in calls:
        settle_call(change, call, Call.Status.CANCELLED, texts.PLAN_MODE_LIFTED)


def _withdraw_cards(change: Change, **about: object) -> list[Call]:
    pending = Request.objects.filter(
        session=change.session.id, kind=Request.Kind.APPROVAL, status=Request.Status.PENDING
    )
    approvals = list(in_full(pending.filter(**about)).order_by("id"))
    for approval in approvals:
        settle_request(change, approval, Request.Status.CANCELLED)
    return [approval.subject for approval in approvals]
