"""Calls that the caller runs. Once the gate lets one start, it is a row that waits for a result.

Only the root frame has such tools. A sub-agent has those of its own definition, and a task may
outlive the turn for which the caller declared them.
"""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db.models import Q

from agents.context import texts
from agents.json_schemas import StoredSchema
from agents.kernel import late_results
from agents.kernel.builtins.base import KernelTool, Scope
from agents.kernel.calls import end_as_unknown, settle_call
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.messages import emit_call
from agents.kernel.session_updates import note_untrusted
from agents.kernel.turns import resume_frame
from agents.models import Call, EventType, Frame, Turn
from agents.models.history import CALLER_PREFIX
from agents.tools.base import Tool
from signoff.errors import Conflict

# The calls that their callers may run now.
AWAITED = Q(expires_at__isnull=False, ended_at__isnull=True)
# Of a call that ended without its caller's result.
GIVEN_UP = (Call.Status.UNKNOWN, Call.Status.CANCELLED)


def caller_tools(turn: Turn, frame: Frame) -> dict[str, Tool]:
    declared = turn.caller_tools if frame.is_root else None
    return {tool.name: tool for tool in map(_define, declared or ())}


def take_result(change: Change, call: Call, text: str, *, failed: bool) -> None:
    """Until a worker has met the deadline, a result is in time."""
    if call.expires_at is None and call.is_open:
        raise Conflict(
            "not_started", "This call may not run yet. Wait until its status is running."
        )
    if call.expires_at is None:
        raise Conflict("never_started", "This call was not allowed to run, and takes no result.")
    status = Call.Status.FAILED if failed else Call.Status.SUCCEEDED
    if call.is_open:
        settle_call(change, call, status, text)
        if call.untrusted:
            note_untrusted(change, call.tool)
    elif call.status in GIVEN_UP and not late_results.has_one(change, call):
        late_results.keep(change, call, status, text)
        gate().answer_unknown(change, call, succeeded=not failed)
    else:
        raise Conflict("already_answered", "This call has its result already.")


def meet_result_deadlines(change: Change, frame: Frame) -> datetime | None:
    """Give up on the results that are overdue, and return when the next one is."""
    if not frame.awaits_caller:
        return None
    deadlines = []
    for call in Call.objects.filter(AWAITED, turn=frame.turn_id).order_by("index"):
        if call.expires_at and change.now < call.expires_at:
            deadlines.append(call.expires_at)
        else:
            end_as_unknown(change, frame, call, texts.CALLER_SILENT)
            resume_frame(change, frame)
    if not deadlines:
        change.update(frame, awaits_caller=False)
    return min(deadlines, default=None)


def _define(declared: dict[str, Any]) -> Tool:
    return KernelTool(
        name=CALLER_PREFIX + declared["name"],
        description=declared["description"],
        schema=StoredSchema(declared["parameters"]),
        parallel=declared["parallel"],
        untrusted=declared["untrusted"],
        harmless=False,
        read_only=False,
        # It is all that says what the tool does, so a grant does not carry over to another.
        target=declared["description"],
        apply=partial(_hand_over, declared["timeout_seconds"]),
    )


def _hand_over(timeout_seconds: int, scope: Scope, arguments: dict[str, Any]) -> None:
    change, frame = scope.change, scope.frame
    change.update(scope.call, expires_at=change.now + timedelta(seconds=timeout_seconds))
    change.update(frame, awaits_caller=True)
    emit_call(change, EventType.CALL_HANDED_OVER, scope.call)
    change.wake(frame.runner_id)  # Its holder keeps the deadline, even while other calls run.
