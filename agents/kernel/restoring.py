"""The calls of a site that was restored from a backup."""

from datetime import datetime

from agents.context import texts
from agents.kernel.calls import end_as_unknown
from agents.kernel.change import open_change
from agents.kernel.gate import gate
from agents.kernel.turns import resume_frame
from agents.models import Call, Frame


def doubt_waiting_calls(backup_at: datetime) -> str:
    """A call that waited when the backup was made may have been approved, and run, since.

    It ends as one that a crash cut off. Calls that were running are left to the usual recovery.
    """
    statuses = (Call.Status.PENDING, Call.Status.AWAITING_APPROVAL)
    waiting = Call.objects.filter(status__in=statuses, changes=True)
    frames = list(waiting.values_list("frame", "frame__session").distinct())
    count = 0
    for frame_id, session_id in frames:
        with open_change(session_id, "restore") as change:
            frame = Frame.objects.get(id=frame_id)
            for call in waiting.filter(frame=frame).order_by("index"):
                gate().withdraw(change, frame, call)
                end_as_unknown(change, frame, call, texts.RESTORED)
                count += 1
            resume_frame(change, frame)
    return f"Waiting calls whose outcome is now unknown, in the inbox: {count:,}." if count else ""
