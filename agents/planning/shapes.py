from typing_extensions import TypedDict

from agents.models import Session


class PlanData(TypedDict):
    version: int
    """It rises whenever the text changes. The `plan.updated` events hold every version."""
    text: str
    """Markdown. Empty if the session has no plan."""
    approved: bool
    """Whether people approved exactly this text."""


def show_plan(session: Session) -> PlanData:
    plan: PlanData | None = session.plan
    return plan or PlanData(version=0, text="", approved=False)
