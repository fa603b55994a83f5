"""The root frame's tools in plan mode."""

from dataclasses import replace

from django.conf import settings
from pydantic import Field

from agents.kernel.builtins.base import Scope, kernel_tool
from agents.kernel.change import Change
from agents.kernel.session_updates import set_planning
from agents.models import Call, Frame, Session
from agents.models.history import SUBMIT_PLAN_NAME
from agents.planning import texts
from agents.planning.keeping import keep_plan
from agents.planning.shapes import show_plan
from agents.tools.base import Arguments, Tool, ToolError


class Plan(Arguments):
    plan: str = Field(
        description="The whole plan, in Markdown.",
        pattern=r"\S",
        max_length=settings.LIMITS.plan_characters,
    )


@kernel_tool
def write_plan(scope: Scope, arguments: Plan) -> str:
    """Replace the draft of your plan. The user sees it, and it stays in your prompt."""
    if arguments.plan != show_plan(scope.change.session)["text"]:
        _require_no_review(scope.call)
    return texts.SAVED.format(version=_keep(scope, arguments, approved=False))


@kernel_tool
def submit_plan(scope: Scope, arguments: Plan) -> str:
    """Put your finished plan up for approval, and wait. An approval ends plan mode."""
    _keep(scope, arguments, approved=True)
    set_planning(scope.change, False, None)
    return texts.MAY_START


WRITE_PLAN = replace(write_plan, parallel=False)
# The gate lets it start only on an approval. Its argument is the plan itself, so the digest that
# people vote on, the card and the receipt all hold the very text that is then in force.
SUBMIT_PLAN = replace(
    submit_plan, name=SUBMIT_PLAN_NAME, parallel=False, harmless=False, always_asks=True
)
TOOLS = (WRITE_PLAN, SUBMIT_PLAN)


def plan_tools(session: Session, frame: Frame) -> dict[str, Tool]:
    return {tool.name: tool for tool in TOOLS} if session.planning and frame.is_root else {}


def put_forward(change: Change, call: Call) -> None:
    """A submitted plan is the draft from then on, whatever becomes of the call."""
    _require_no_review(call)
    keep_plan(change, call.arguments["plan"], call.turn_id)


def _keep(scope: Scope, arguments: Plan, *, approved: bool) -> int:
    if not scope.change.session.planning:  # An earlier call of the same response has ended it.
        raise ToolError(texts.NOT_PLANNING)
    return keep_plan(scope.change, arguments.plan, scope.call.turn_id, approved=approved)


def _require_no_review(call: Call) -> None:
    """The plan beside the chat is the one on the card, and there is one card."""
    waiting = Call.objects.filter(
        message=call.message_id, tool=SUBMIT_PLAN.name, status=Call.Status.AWAITING_APPROVAL
    )
    if waiting.exclude(id=call.id).exists():
        raise ToolError(texts.UNDER_REVIEW)
