"""Checking the budgets before a model call: warn near a limit, and wait at it."""

from dataclasses import replace

from agents.kernel.change import Change
from agents.kernel.gate import Allow, Deny, Hold, Spender
from agents.models import Frame, ModelCall
from approvals.budgets.ledger import Used
from approvals.budgets.standing import WARN_FROM, Standing, budgets_of, show_standing, standings_of
from approvals.budgets.top_ups import suggested_top_up
from approvals.inbox.lifecycle import new_request, open_request, settle_request
from approvals.inbox.shapes import in_full
from approvals.models import BudgetWarning, Period, Request
from approvals.notifications.outbox import warn_admins

_REFUSED = (Request.Status.REJECTED, Request.Status.EXPIRED)
_OUTDATED = "The limit has changed, or a new period has begun."


def admit(change: Change, frame: Frame, spender: Spender) -> Allow | Deny | Hold:
    standings = _standings(change, spender)
    spent = next((standing for standing in standings if standing.share >= 1), None)
    if spent is None:
        for standing in standings:
            _warn(change, frame, standing)
        if frame.hold:
            _close_outdated(change, frame, _top_ups(frame), None)
        return Allow()
    requests = _top_ups(frame)
    _close_outdated(change, frame, requests, spent)
    same = [request for request in requests if request.budget["key"] == spent.key]
    if refusal := next((request for request in same if request.status in _REFUSED), None):
        return Deny(f"{spent.description} {_why_not(refusal)}")
    if not any(request.is_pending and request.frame_id == frame.id for request in same):
        budget = show_standing(spent) | {"suggested": suggested_top_up(spent), "added": None}
        open_request(change, new_request(change, Request.Kind.TOP_UP, frame, budget=budget))
    message = f"The budget {spent.budget.name} is used up. An admin has been asked to raise it."
    return Hold("budget", message, spent.resets_at)


def objection(change: Change, spender: Spender) -> str:
    return next((s.description for s in _standings(change, spender) if s.share >= 1), "")


def _standings(change: Change, spender: Spender) -> list[Standing]:
    budgets = budgets_of(change.session.team_id, change.locked.team_revision)
    standings = standings_of(spender, budgets, change.now, change.peek)
    # The ledger gets this transaction's own model call only as it commits.
    if own := [Used.by(row) for row in change.inserted if isinstance(row, ModelCall)]:
        return [replace(standing, used=sum(own, standing.used)) for standing in standings]
    return standings


def _warn(change: Change, frame: Frame, standing: Standing) -> None:
    """Each session is told once for each limit, and so are the admins."""
    if standing.share < WARN_FROM:
        return
    key = standing.key
    if BudgetWarning.objects.filter(session=frame.session_id, key=key).exists():
        return
    change.insert(BudgetWarning(session_id=frame.session_id, key=key))
    message = f"{standing.description} At the limit, work waits for an admin."
    change.notify(frame, "budget_warning", message)
    if standing.budget.per != Period.TURN:
        subject = f"The budget {standing.budget.name} is nearly used up"
        warn_admins(change.session.team_id, key, subject, message, "/settings/budgets")


def _top_ups(frame: Frame) -> list[Request]:
    """The whole turn's, since a refusal holds for all of its frames."""
    requests = Request.objects.filter(turn=frame.turn_id, kind=Request.Kind.TOP_UP)
    return list(in_full(requests).order_by("id"))


def _close_outdated(
    change: Change, frame: Frame, requests: list[Request], spent: Standing | None
) -> None:
    for request in requests:
        current = spent and request.budget["key"] == spent.key
        if request.is_pending and request.frame_id == frame.id and not current:
            settle_request(change, request, Request.Status.CANCELLED, response=_OUTDATED)


def _why_not(refusal: Request) -> str:
    if refusal.settled_by is None:
        return "No admin raised it in time."
    return f"{refusal.settled_by.username} declined to raise it. {refusal.response}".strip()
