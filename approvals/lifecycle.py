"""Opening and settling a request, each with its event. The session is locked."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from agents.kernel.change import Change
from agents.models import Call, EventType, Frame
from approvals.models import Request, Requirement
from approvals.policy import Terms
from approvals.shapes import show_request
from signoff.accounts.models import User

_OPENED: dict[str, EventType] = {
    Request.Kind.APPROVAL: EventType.APPROVAL_REQUESTED,
    Request.Kind.QUESTION: EventType.QUESTION_ASKED,
    Request.Kind.UNKNOWN: EventType.UNKNOWN_REPORTED,
}
_SETTLED: dict[str, EventType] = {
    Request.Kind.APPROVAL: EventType.APPROVAL_RESOLVED,
    Request.Kind.QUESTION: EventType.QUESTION_CLOSED,
    Request.Kind.UNKNOWN: EventType.UNKNOWN_ACKNOWLEDGED,
}


def open_request(
    change: Change,
    kind: Request.Kind,
    frame: Frame,
    call: Call,
    *,
    terms: Sequence[Terms] = (),
    lifetime_seconds: int | None = None,
    **fields: Any,
) -> None:
    assert frame.turn is not None
    request = Request(
        kind=kind,
        team_id=change.session.team_id,
        session_id=frame.session_id,
        runner_id=frame.runner_id,
        turn_id=call.turn_id,
        call=call,
        requester=frame.turn.actor,
        agent_path=frame.agent_path,
        created_at=change.now,
        updated_at=change.now,
        expires_at=change.now + timedelta(seconds=lifetime_seconds) if lifetime_seconds else None,
        **fields,
    )
    change.insert(request)
    change.insert(
        *(
            Requirement(request=request, group=group, count=votes, exclude_requester=exclude)
            for group, votes, exclude in terms
        )
    )
    report(change, _OPENED[kind], request)
    change.wake(frame.runner_id)  # Its holder keeps the deadline, even while other calls run.


def settle_request(
    change: Change,
    request: Request,
    status: Request.Status,
    by: User | None = None,
    response: str = "",
) -> None:
    assert request.is_pending
    change.update(request, status=status, settled_by=by, response=response, updated_at=change.now)
    answered = status == Request.Status.ANSWERED
    report(change, EventType.QUESTION_ANSWERED if answered else _SETTLED[request.kind], request)


def report(change: Change, type: EventType, request: Request) -> None:
    data, frame_id = show_request(request), request.call.frame_id
    change.emit(type, data, turn=request.turn_id, frame=frame_id, subject=request.id)
