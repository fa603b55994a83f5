"""Opening and settling a request, each with its event. The session is locked."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.conf import settings

from agents.kernel.calls import settle_call
from agents.kernel.change import Change
from agents.models import Call, EventType, Frame
from approvals.budgets.ledger import day_of
from approvals.inbox.shapes import show_request
from approvals.models import Audience, Request, Wait
from signoff.accounts.models import User

_OPENED: dict[str, EventType] = {
    Request.Kind.APPROVAL: EventType.APPROVAL_REQUESTED,
    Request.Kind.QUESTION: EventType.QUESTION_ASKED,
    Request.Kind.UNKNOWN: EventType.UNKNOWN_REPORTED,
    Request.Kind.TOP_UP: EventType.TOP_UP_REQUESTED,
}
_SETTLED: dict[str, EventType] = {
    Request.Kind.APPROVAL: EventType.APPROVAL_RESOLVED,
    Request.Kind.QUESTION: EventType.QUESTION_CLOSED,
    Request.Kind.UNKNOWN: EventType.UNKNOWN_ACKNOWLEDGED,
    Request.Kind.TOP_UP: EventType.TOP_UP_RESOLVED,
}


def new_request(change: Change, kind: Request.Kind, frame: Frame, **fields: Any) -> Request:
    """Store it. The caller completes it, and then announces it with ``open_request``."""
    assert frame.turn is not None
    lifetime = timedelta(seconds=settings.LIMITS.request_lifetime_seconds)
    # An unknown outcome stays until somebody has checked it.
    expires_at = None if kind == Request.Kind.UNKNOWN else change.now + lifetime
    request = Request(
        kind=kind,
        team_id=change.session.team_id,
        session_id=frame.session_id,
        runner_id=frame.runner_id,
        turn_id=frame.turn_id,
        frame_id=frame.id,
        requester=frame.turn.actor,
        agent_path=frame.agent_path,
        source=change.session.source,
        label=change.session.label,
        origin=frame.turn.origin,
        created_at=change.now,
        updated_at=change.now,
        expires_at=expires_at,
        due_at=expires_at,
        **fields,
    )
    change.insert(request)
    if kind in (Request.Kind.UNKNOWN, Request.Kind.TOP_UP):
        change.insert(Audience(request=request, key=Audience.ADMINS))
    return request


def open_request(change: Change, request: Request) -> None:
    report(change, _OPENED[request.kind], request)
    change.wake(request.runner_id)  # Its holder keeps the deadline, even while other calls run.


def widen_audience(change: Change, request: Request, keys: Collection[str]) -> None:
    change.insert(*(Audience(request=request, key=key) for key in sorted(keys)))


def settle_request(
    change: Change,
    request: Request,
    status: Request.Status,
    by: User | None = None,
    response: str = "",
) -> None:
    assert request.is_pending
    change.update(
        request, status=status, settled_by=by, response=response, updated_at=change.now, due_at=None
    )
    if request.kind == Request.Kind.APPROVAL:
        change.insert(_wait_of(request))
    answered = status == Request.Status.ANSWERED
    report(change, EventType.QUESTION_ANSWERED if answered else _SETTLED[request.kind], request)


def hand_over_answer(change: Change, question: Request, status: Call.Status, text: str) -> None:
    """A tool that asked while it ran reads the answer itself."""
    if question.question is None:
        settle_call(change, question.subject, status, text)
    else:
        change.wake(question.runner_id)


def report(change: Change, type: EventType, request: Request) -> None:
    data = show_request(request)
    if request.call:
        change.keep(request.call)
    change.emit(type, data, turn=request.turn_id, frame=request.frame_id, subject=request.id)


def _wait_of(approval: Request) -> Wait:
    waited = approval.updated_at - approval.created_at
    return Wait(
        id=approval.id,
        team_id=approval.team_id,
        day=day_of(approval.updated_at),
        user=approval.requester.username,
        agent=approval.agent_path[-1],
        tool=approval.subject.tool,
        rule=" + ".join(sorted(approval.rules)),
        outcome=approval.status,
        milliseconds=max(0, waited // timedelta(milliseconds=1)),
    )
