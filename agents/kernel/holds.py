"""Frames that the gate keeps from going on: at a budget's limit, or while a pause lasts.

A hold notes the team's revision at which it was judged. Whatever can lift one raises that number,
so nothing has to find the held frames inside its own transaction: the sweeper wakes their runners
afterwards, and each frame asks the gate again. An unchanged answer writes no event.
"""

from contextlib import suppress
from datetime import datetime
from uuid import UUID

from agents.kernel.change import Change, open_change
from agents.kernel.gate import Hold
from agents.kernel.turns import resume_frame
from agents.models import EventType, Frame
from agents.shapes import show_frame, show_time
from agents.sql import SessionGone
from signoff.accounts.models import Team


def set_hold(change: Change, frame: Frame, hold: Hold | None) -> None:
    before = frame.hold
    if hold:
        reason = {"code": hold.code, "message": hold.message}
        judged = {"revision": change.locked.team_revision, "until": show_time(hold.until)}
        change.update(frame, hold=reason | judged)
        if not before or before["message"] != hold.message:
            change.report(EventType.FRAME_HELD, frame, show_frame(frame))
    elif before:
        clear_hold(change, frame)
        resume_frame(change, frame)


def clear_hold(change: Change, frame: Frame) -> None:
    change.update(frame, hold=None)
    change.report(EventType.FRAME_RESUMED, frame, show_frame(frame))


def review_hold(change: Change, frame: Frame) -> datetime | None:
    """Let the frame ask the gate again if the answer may differ. Otherwise, return when it may."""
    if not frame.hold or frame.ready:
        return None
    until = frame.hold["until"] and datetime.fromisoformat(frame.hold["until"])
    revision = change.locked.team_revision
    if frame.hold["revision"] < revision or (until and until <= change.now):
        change.update(frame, ready=True, hold=frame.hold | {"revision": revision, "until": None})
        return None
    return until or None


class HoldWatch:
    """Finds the runners whose holds were judged before their team's configuration last changed.

    A hold that is committed after a look is not missed: ``review_hold`` runs before any release.
    """

    def __init__(self) -> None:
        self._revisions: dict[UUID, int] = {}

    def wake_outdated(self) -> None:
        revisions = dict(Team.objects.values_list("id", "revision"))
        if changed := [
            t for t, revision in revisions.items() if self._revisions.get(t) != revision
        ]:
            held = Frame.objects.filter(hold__isnull=False, session__team__in=changed)
            rows = held.values_list("session__team", "session", "runner", "hold")
            for team_id, session_id, runner_id, hold in list(rows):
                if hold["revision"] < revisions[team_id]:
                    with suppress(SessionGone), open_change(session_id, "wake_held") as change:
                        change.wake(runner_id)
        self._revisions = revisions
