from typing import Annotated
from uuid import UUID

from typing_extensions import TypedDict

from agents.goals.models import Goal, Reason
from agents.goals.texts import PAUSES
from signoff.api.hints import among


class GoalPauseData(TypedDict):
    code: Annotated[str, among(Reason)]
    message: str


class GoalSpendData(TypedDict):
    tokens: int
    """Input and output, of every request to a model that was made for it."""
    cost: float | None
    """In US dollars. Null if a request's price is not known."""


class GoalData(GoalSpendData):
    id: str
    session: str
    actor: str
    """Who set it. Its turns run under their authority."""
    objective: str
    status: Annotated[str, among(Goal.Status)]
    pause: GoalPauseData | None
    token_budget: int | None
    turns: int
    """How many it has started."""
    checks: int
    """How many verdicts it has had. The next two are from the latest."""
    findings: str
    gaps: list[str]
    created_at: str


class GoalChangeData(GoalData):
    by: str | None
    """Null unless a person made the change."""


def show_spend(goal: Goal) -> GoalSpendData:
    return GoalSpendData(tokens=goal.tokens, cost=None if goal.cost is None else float(goal.cost))


def show_goal(goal: Goal) -> GoalData:
    message = f"{PAUSES.get(goal.reason)} {goal.detail}".strip()
    return GoalData(
        id=str(goal.id),
        session=str(goal.session_id),
        actor=goal.actor.username,
        objective=goal.objective,
        status=goal.status,
        pause=GoalPauseData(code=goal.reason, message=message) if goal.reason else None,
        token_budget=goal.token_budget,
        **show_spend(goal),
        turns=goal.turns,
        checks=goal.checks,
        findings=goal.findings,
        gaps=goal.gaps,
        created_at=goal.created_at.isoformat(),
    )


def read_goal(goal_id: UUID | None) -> GoalData | None:
    goal = Goal.objects.select_related("actor").filter(id=goal_id).first() if goal_id else None
    return show_goal(goal) if goal else None
