"""The mode and the plan stand in the prompt's tail, where no compaction reaches them."""

from agents.context.rendering import wrap
from agents.models import Frame, Session
from agents.planning import texts
from agents.planning.shapes import show_plan


def about_planning(session: Session, frame: Frame) -> list[str]:
    if not frame.is_root:
        return [texts.PLANNING_BENEATH] * session.planning
    plan = show_plan(session)
    if session.planning:
        wrapper = texts.EARLIER if plan["approved"] else texts.DRAFT
        mode = [texts.PLANNING, *[texts.PLANNING_UNATTENDED] * session.unattended]
    else:
        wrapper, mode = texts.APPROVED if plan["approved"] else texts.UNAPPROVED, []
    return [wrap(wrapper, plan["text"]), *mode] if plan["text"] else mode
