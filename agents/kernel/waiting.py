"""What a waiting turn waits for."""

from collections.abc import Sequence

from agents import sql
from agents.kernel.builtins.questions import ask_user
from agents.models import Call, Frame, Turn
from agents.shapes import WaitData


def waits_of(turn: Turn, frames: Sequence[Frame]) -> list[WaitData]:
    """``frames`` are its foreground ones. What a task waits for does not hold up the turn."""
    foreground = {frame.id for frame in frames}
    calls = [call for call in sql.open_calls(turn.id) if call.frame_id in foreground]
    waits = [wait for call in calls if (wait := _wait_of(call))]
    if any(frame.hold for frame in frames):
        waits.append(WaitData(kind="hold", call=None))
    if any(frame.waits_until for frame in frames):
        waits.append(WaitData(kind="tasks", call=None))
    return waits


def _wait_of(call: Call) -> WaitData | None:
    """None if it only stands behind another call, or waits for a sub-agent."""
    if call.status == Call.Status.AWAITING_APPROVAL:
        return WaitData(kind="approval", call=str(call.id))
    if call.expires_at:
        return WaitData(kind="result", call=str(call.id))
    if call.deferred and call.tool == ask_user.name:
        return WaitData(kind="answer", call=str(call.id))
    return None
