"""The one writer of a session's plan. The session holds the latest version, its events all."""

from uuid import UUID

from agents.kernel.change import Change
from agents.models import EventType
from agents.planning.shapes import PlanData, show_plan


def keep_plan(change: Change, text: str, turn_id: UUID | None, *, approved: bool = False) -> int:
    """Return its version. The text is rewound and erased with the turn that wrote it."""
    session, before = change.session, show_plan(change.session)
    version = before["version"] + (text != before["text"])
    plan = PlanData(version=version, text=text, approved=approved)
    if plan != before:
        change.update(session, plan=plan)
        change.emit(EventType.PLAN_UPDATED, plan, turn=turn_id, frame=session.id)
    return version
