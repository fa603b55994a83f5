"""The holder's look at its runner: what can go on, and whether the lease is still needed."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.lease import Lease
from agents.kernel.turns import mark_waiting, open_turn, resume_frame
from agents.models import Frame


@dataclass(frozen=True, slots=True)
class Plan:
    # The turn of each frame that has not ended, and those frames that can go on.
    turns: dict[UUID, UUID]
    ready: list[UUID]
    # The frames whose streams and tools are still wanted.
    at_work: set[UUID]
    wakes: int
    due_at: datetime | None


def survey(change: Change, lease: Lease, *, busy: bool) -> Plan | None:
    """Release the lease, and return None, if nothing can go on and the holder is not ``busy``."""
    deadlines = [gate().expire(change, lease.runner_id)]
    unended = Q(status=Frame.Status.RUNNING) | Q(status=Frame.Status.IDLE, turn__isnull=False)
    frames = list(Frame.objects.filter(unended, runner=lease.runner_id).order_by("id"))
    for frame in frames:
        if frame.waits_until and frame.waits_until <= change.now:
            resume_frame(change, frame)
        deadlines.append(frame.waits_until)
    running = [frame for frame in frames if frame.status == Frame.Status.RUNNING]
    stalled = running and running[0].is_root and not any(frame.ready for frame in running)
    if stalled and (turn := open_turn(change)):
        mark_waiting(change, turn)
    ready = [f.id for f in frames if f.ready or f.compaction_requested or f.compacting]
    due_at = min(filter(None, deadlines), default=None)
    if not ready and not busy:
        lease.release(due_at)
        return None
    turns = {frame.id: frame.turn_id for frame in frames if frame.turn_id}
    return Plan(turns, ready, {*ready, *(f.id for f in running)}, change.fence.wakes, due_at)
