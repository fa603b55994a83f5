"""A command line that a person typed: a turn of one call, which no model asked for.

From here on it is judged, run, recovered and stopped as any call is.
"""

from collections.abc import Sequence

from agents.kernel.change import Change
from agents.kernel.endings import Ending, failed
from agents.kernel.messages import add_calls, add_message
from agents.models import Call, Frame, Message, Outcome

# A call's own result is worded for a model.
_NOT_RUN: dict[str, str] = {
    Call.Status.DENIED: "The command was not allowed to run.",
    Call.Status.REJECTED: "The command was not approved.",
    Call.Status.UNKNOWN: "The command was interrupted, and may or may not have taken effect.",
}


def request_typed_call(change: Change, root: Frame, inputs: Sequence[Message]) -> None:
    """``inputs`` have just begun the turn. Results of tasks may have come in with the line."""
    (line,) = (said.text for said in inputs if said.kind == Message.Typed.SHELL)
    position = inputs[-1].position + 1
    message = add_message(change, root, position, Message.Role.ASSISTANT, kind=Message.Typed.SHELL)
    call = Call(
        frame_id=root.id,
        turn_id=message.turn_id,
        message_id=message.id,
        index=0,
        tool="shell",
        arguments={"command": line.removeprefix("!").strip()},
    )
    add_calls(change, call)


def ending_after(call: Call) -> Ending:
    """A command that ran completes its turn, whatever its exit status."""
    if call.started_at and call.status not in _NOT_RUN:
        return Ending(Outcome.COMPLETED, call.result)
    return failed(f"command_{call.status}", _NOT_RUN.get(call.status, call.result))
