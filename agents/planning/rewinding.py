"""The plan and the mode at an earlier point, for a rewind or a fork.

Going back never ends plan mode. Going back over an approval undoes it, so the mode is on again.
"""

from django.db.models import QuerySet

from agents.kernel.change import Change
from agents.models import Event, EventType, Session
from agents.planning.keeping import keep_plan
from agents.planning.switching import switch_planning
from agents.rewinding.points import Point


def rewind_plan(change: Change, point: Point) -> None:
    """In ``settings.REWIND_LISTENERS``."""
    if change.session.plan is None:
        return
    if _undoes_approval(point):
        switch_planning(change, True, None)
    if last := point.surviving(EventType.PLAN_UPDATED).order_by("seq").last():
        keep_plan(change, last.data["text"], last.turn_id, approved=last.data["approved"])
    else:
        keep_plan(change, "", None)


def plan_fork(change: Change, origin: Session, seq: int) -> None:
    """In ``settings.FORK_LISTENERS``. The fork has the origin's present mode already."""
    later = origin.events.filter(type=EventType.PLAN_UPDATED, seq__gte=seq)
    left_out = origin.events.filter(type=EventType.TURN_STARTED, seq__gte=seq).values("turn_id")
    standing = origin.turns.filter(id__in=left_out, rewound=False).values("id")
    if _has_approval(later.filter(turn_id__in=standing)):
        switch_planning(change, True, None)


def _undoes_approval(point: Point) -> bool:
    return _has_approval(point.since(EventType.PLAN_UPDATED).filter(turn_id__in=point.turn_ids))


def _has_approval(plans: QuerySet[Event]) -> bool:
    return any(data["approved"] for data in plans.values_list("data", flat=True).iterator())
