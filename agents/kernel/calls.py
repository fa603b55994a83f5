"""A call's changes of status, for the runner and for the gate."""

from agents import sql
from agents.context import texts
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.messages import emit_call
from agents.kernel.turns import resume_frame
from agents.models import Call, EventType, Frame


def end_call(change: Change, call: Call, status: Call.Status, result: str) -> None:
    assert call.is_open
    if call.interrupted and status != Call.Status.UNKNOWN:
        # Whatever keeps it from running again, nobody may be told that it never ran.
        cause = texts.NOT_REPEATED.format(reason=result.removeprefix("Not run: "))
        end_as_unknown(change, sql.get(Frame, call.frame_id), call, cause)
        return
    change.update(call, status=status, result=result, output=None, ended_at=change.now)
    emit_call(change, EventType.CALL_ENDED, call)


def output_so_far(call: Call) -> str:
    """To go after the result of a call that was cut off."""
    return texts.OUTPUT_SO_FAR.format(output=call.output["text"]) if call.output else ""


def end_as_unknown(change: Change, frame: Frame, call: Call, cause: str) -> None:
    result = texts.OUTCOME_UNKNOWN.format(cause=cause, tool=call.tool) + output_so_far(call)
    end_call(change, call, Call.Status.UNKNOWN, result)
    gate().report_unknown(change, frame, call)


def settle_call(change: Change, call: Call, status: Call.Status, result: str) -> None:
    """End a call that its frame is waiting for."""
    end_call(change, call, status, result)
    resume_frame(change, sql.get(Frame, call.frame_id))


def release_call(change: Change, call: Call) -> None:
    """Send an approved call back to the gate, which judges it once more before it runs."""
    assert call.status == Call.Status.AWAITING_APPROVAL
    change.update(call, status=Call.Status.PENDING)
    resume_frame(change, sql.get(Frame, call.frame_id))
