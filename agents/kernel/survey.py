"""The holder's look at its runner: what can go on, and whether the lease is still needed."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from agents import sql
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.handover import meet_result_deadlines
from agents.kernel.holds import review_hold
from agents.kernel.lease import Lease
from agents.kernel.turns import mark_waiting, resume_frame
from agents.kernel.waiting import waits_of
from agents.models import Frame


@dataclass(frozen=True, slots=True)
class Outlook:
    frames: dict[UUID, Frame]  # All that have not ended.
    wakes: int
    due_in_seconds: float | None
    # Nothing else is left to do, and the session waits for a model to name it.
    wants_title: bool


def survey(change: Change, lease: Lease, *, busy: bool) -> Outlook | None:
    """Release the lease, and return None, if nothing can go on and the holder is not ``busy``."""
    frames = sql.unended_frames(lease.runner_id)
    due_at = None
    if any(frame.status == Frame.Status.RUNNING for frame in frames):
        due_at = _meet_deadlines(change, lease, frames)
        if change.woken:
            frames = sql.unended_frames(lease.runner_id)
        stalled = frames[0].is_root and not any(frame.ready for frame in frames)
        if stalled and (turn := sql.open_turn(lease.session_id)):
            mark_waiting(change, turn, waits_of(turn, frames))
    at_rest = not busy and not any(frame.can_go_on for frame in frames)
    if at_rest and not (change.session.wants_title and lease.runner_id == lease.session_id):
        lease.release(change, due_at)
        return None
    due_in_seconds = (due_at - change.now).total_seconds() if due_at else None
    by_id = {frame.id: frame for frame in frames}
    return Outlook(by_id, change.locked.wakes or 0, due_in_seconds, wants_title=at_rest)


def _meet_deadlines(change: Change, lease: Lease, frames: list[Frame]) -> datetime | None:
    """Act on those that have passed, and return the next."""
    for frame in frames:
        if frame.waits_until and frame.waits_until <= change.now:
            resume_frame(change, frame)
    deadlines = [review_hold(change, frame) or frame.waits_until for frame in frames]
    deadlines.append(meet_result_deadlines(change, frames[0]))
    deadlines.append(gate().meet_deadlines(change, lease.runner_id))
    return min(filter(None, deadlines), default=None)
