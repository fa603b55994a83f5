"""Reminders, escalation and expiry. Each is a time in a row, and so outlives any process."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import prefetch_related_objects

from agents import sql
from agents.kernel.calls import settle_call
from agents.kernel.change import Change
from agents.kernel.turns import resume_frame
from agents.models import Call, EventType, Frame
from approvals.inbox.lifecycle import hand_over_answer, report, settle_request, widen_audience
from approvals.models import Request, Requirement
from signoff.db.rows import fetch

MAX_REMINDERS = 20

# What the model is told.
_APPROVAL_EXPIRED = "Not run: nobody approved this call before its deadline."
_QUESTION_EXPIRED = "Nobody answered before the deadline. Go on without an answer, or stop."


def schedule(change: Change, request: Request, requirements: Iterable[Requirement]) -> None:
    escalations = (needed.escalate_at for needed in requirements if not needed.escalated)
    times = (request.expires_at, request.remind_at, *escalations)
    change.update(request, due_at=min(filter(None, times), default=None))


def meet_deadlines(change: Change, runner_id: UUID) -> datetime | None:
    clauses = "WHERE runner_id = %s AND status = 'pending' AND due_at IS NOT NULL ORDER BY id"
    requests = fetch(Request, clauses, runner_id)
    for request in requests:
        if _has_come(change, request.expires_at):
            _expire(change, request)
        elif _has_come(change, request.due_at):
            _remind_or_escalate(change, request)
    return min(filter(None, (request.due_at for request in requests)), default=None)


def _expire(change: Change, request: Request) -> None:
    settle_request(change, request, Request.Status.EXPIRED)
    match request.kind:
        case Request.Kind.APPROVAL:
            settle_call(change, request.subject, Call.Status.DENIED, _APPROVAL_EXPIRED)
        case Request.Kind.QUESTION:
            hand_over_answer(change, request, Call.Status.FAILED, _QUESTION_EXPIRED)
        case Request.Kind.TOP_UP:
            resume_frame(change, sql.get(Frame, request.frame_id))


def _remind_or_escalate(change: Change, approval: Request) -> None:
    """However long the server was down, people are told once."""
    prefetch_related_objects([approval], "requirements")
    requirements = list(approval.requirements.all())
    known = {key for needed in requirements for key in needed.audience}
    escalated = False
    for needed in requirements:
        is_met = approval.approvals_for(needed) >= needed.count
        if not (needed.escalated or is_met) and _has_come(change, needed.escalate_at):
            change.update(needed, escalated=True)
            escalated = True
    widen_audience(change, approval, {key for r in requirements for key in r.audience} - known)
    if reminded := _has_come(change, approval.remind_at):
        count = approval.reminders + 1
        following = change.now + timedelta(seconds=approval.remind_every_seconds or 0)
        change.update(
            approval, reminders=count, remind_at=following if count < MAX_REMINDERS else None
        )
    schedule(change, approval, [r for r in requirements if not _has_come(change, r.escalate_at)])
    if escalated or reminded:
        change.update(approval, updated_at=change.now)
        type = EventType.APPROVAL_ESCALATED if escalated else EventType.APPROVAL_REMINDED
        report(change, type, approval)


def _has_come(change: Change, time: datetime | None) -> bool:
    return time is not None and time <= change.now
