from dataclasses import dataclass

from django import template

from agents.goals.amounts import show_tokens
from agents.goals.models import Goal
from agents.goals.shapes import GoalData, read_goal
from agents.models import Frame, Session

register = template.Library()
register.filter("tokens", show_tokens)


@dataclass(frozen=True, slots=True)
class Banner:
    goal: GoalData
    state: str
    # The ``data-status`` that colours it.
    tone: str
    todos: int
    todos_done: int

    @property
    def is_spent(self) -> bool:
        budget = self.goal["token_budget"]
        return budget is not None and self.goal["tokens"] >= budget


@register.simple_tag
def goal_banner(session: Session, root: Frame) -> Banner | None:
    if (goal := read_goal(session.goal_id)) is None:
        return None
    statuses = [todo["status"] for todo in root.todos if todo["status"] != "cancelled"]
    return Banner(goal, *_state_of(goal, session, root), len(statuses), statuses.count("completed"))


def _state_of(goal: GoalData, session: Session, root: Frame) -> tuple[str, str]:
    if goal["status"] != Goal.Status.ACTIVE:
        return ("Paused", "waiting") if goal["pause"] else ("Achieved", "approved")
    if root.status != Frame.Status.RUNNING:
        return "Waiting for tasks", "plain"
    assert root.turn is not None
    if root.turn.goal_id != session.goal_id:
        return "Up next", "plain"
    if root.turn.status == root.turn.Status.WAITING:
        return "Waiting", "waiting"
    checking = root.turn.frames.filter(checks_goal=True, status=Frame.Status.RUNNING).exists()
    return "Checking" if checking else "Working", "running"
