"""Storing what a tool came back with."""

from dataclasses import dataclass
from uuid import UUID

from agents.kernel import late_results
from agents.kernel.calls import end_as_unknown, end_call
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.metering import model_call, store_once
from agents.kernel.session_updates import note_untrusted
from agents.kernel.state import FrameState
from agents.models import Call, ModelCall
from agents.tools.base import Output


@dataclass(frozen=True, slots=True)
class Result:
    call: Call
    status: Call.Status
    output: Output
    # It put a question to the user, which may still be open.
    has_asked: bool = False


def record_result(change: Change, state: FrameState, call: Call, result: Result) -> None:
    output = result.output
    if result.has_asked:
        gate().withdraw(change, state.frame, call)
    _meter(change, state, output, state.turn_id)
    if output.attachments:
        change.update(call, attachments=list(output.attachments))
    if result.status == Call.Status.UNKNOWN:
        end_as_unknown(change, state.frame, call, output.text)
        state.unknown_calls.append(call)
    else:
        end_call(change, call, result.status, output.text)
    for notice in output.notices:
        change.notify(state.frame, "tool", notice)
    if call.untrusted:
        note_untrusted(change, call.tool)


def record_late_result(change: Change, state: FrameState, result: Result) -> None:
    """A call that finished just as it was cancelled stays cancelled, but its result is shown."""
    call = Call.objects.filter(id=result.call.id, status=Call.Status.CANCELLED).first()
    if call and not late_results.has_one(change, call):
        late_results.keep(change, call, result.status, result.output.text)
        _meter(change, state, result.output, None)  # The turn's usage is final by now.


def _meter(change: Change, state: FrameState, output: Output, turn_id: UUID | None) -> None:
    for attempt in output.attempts:
        usage = model_call(state.frame, turn_id, attempt)
        usage.purpose = ModelCall.Purpose.TOOL
        store_once(change, state.spender, usage)
