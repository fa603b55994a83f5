"""Counting what a goal spends, and stopping its frames once it may spend no more."""

from decimal import Decimal

from agents.goals import texts
from agents.goals.models import Goal, Reason
from agents.goals.shapes import show_spend
from agents.goals.standing import goal_served_by
from agents.kernel.change import Change
from agents.kernel.endings import Ending
from agents.models import EventType, Frame, ModelCall, Outcome, Turn
from agents.shapes import ErrorData


def count_spend(change: Change, goal: Goal) -> None:
    """Once, at the end of a change."""
    if not (calls := _new_calls(change, goal)):
        return
    costs = [goal.cost, *(call.cost for call in calls)]
    change.update(
        goal,
        tokens=goal.tokens + sum(call.counted_tokens for call in calls),
        cost=None if None in costs else sum(filter(None, costs), Decimal()),
    )
    change.emit(EventType.GOAL_SPENT, show_spend(goal))


def find_halt(change: Change, frame: Frame, turn: Turn) -> Ending | None:
    """Asked before each of a frame's rounds, so no tool is cut off in mid-run."""
    if turn.goal_id is None:
        return None
    goal = goal_served_by(change, turn)
    if goal and goal.is_spent(sum(call.counted_tokens for call in _new_calls(change, goal))):
        return _stopped("goal_budget_spent", "The goal's token budget is spent.")
    # A turn of another origin has a message to answer, so only its check stops with the goal.
    if turn.origin != Turn.Origin.GOAL and not frame.checks_goal:
        return None
    if goal is None:
        return _stopped("goal_cleared", texts.CLEARED)
    if goal.reason == Reason.REQUESTED and frame.runner_id == frame.session_id:
        return _stopped("goal_paused", "The goal was paused.")
    return None


def _new_calls(change: Change, goal: Goal) -> list[ModelCall]:
    calls = [row for row in change.inserted if isinstance(row, ModelCall) and row.billable]
    return [call for call in calls if _is_for(change, goal, call)]


def _is_for(change: Change, goal: Goal, call: ModelCall) -> bool:
    if call.purpose == ModelCall.Purpose.TITLE:
        return False
    # A summary that outlasts its turn, or is written between two, has no turn of its own.
    turn_id = call.turn_id or change.get(Frame, call.frame_id).turn_id
    return turn_id is not None and change.get(Turn, turn_id).goal_id == goal.id


def _stopped(code: str, message: str) -> Ending:
    return Ending(Outcome.CANCELLED, error=ErrorData(code=code, message=message, retryable=False))
