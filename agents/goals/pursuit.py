"""What a goal does about a change to its session: pause, wait, or start its next turn.

It decides last in the transaction, and from the rows. So whatever else could start a turn has
done so by then, a crash cannot come between two turns, and a goal that waits needs no runner.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from agents import sql
from agents.access import takes_part
from agents.goals import texts
from agents.goals.models import Goal, Reason
from agents.goals.spending import count_spend
from agents.goals.standing import STRIKES, current_goal, pause, report
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.mailbox import root_frame
from agents.kernel.messages import add_message
from agents.kernel.setup import load_setup
from agents.kernel.tasks import running_tasks
from agents.kernel.turns import start_turn
from agents.models import Call, EventType, Mail, Message, Outcome, Task, Turn
from agents.rewinding.points import Point

# The kind of the message that has the objective, and of the note that starts each later turn.
KIND = "goal"
# The turns of a goal's actor that serve it, beside its own.
_SERVING = (Turn.Origin.USER, Turn.Origin.TASK)
# Errors that another turn would only meet again, or get around.
_HOPELESS = ("budget_exhausted", "worker_crashed")
# After no other event can a goal have to pause or go on. A change of shares leaves a notice.
_OCCASIONS = (
    EventType.GOAL_SPENT,
    EventType.TURN_STARTED,
    EventType.TURN_ENDED,
    EventType.TASK_ENDED,
    EventType.MESSAGE_QUEUED,
    EventType.SESSION_UPDATED,
    EventType.NOTICE,
)


class Obstacle(NamedTuple):
    reason: Reason
    detail: str = ""


def pursue(change: Change) -> None:
    """An event listener. It comes first, so that the others hear of what it does."""
    if (goal := current_goal(change)) is None:
        return
    count_spend(change, goal)
    if not goal.is_active or not any(event.type in _OCCASIONS for event in change.events):
        return
    if obstacle := find_obstacle(change, goal) or _review_endings(change, goal):
        pause(change, goal, *obstacle)
        return
    for started in _data_of(change, EventType.TURN_STARTED):
        turn = change.get(Turn, UUID(started["id"]))
        if turn.actor_id == goal.actor_id and turn.origin in _SERVING:
            change.update(turn, goal_id=goal.id)
    go_on(change, goal)


def follow_rewind(change: Change, point: Point) -> None:
    """What a check found may have been undone, and so may the achievement."""
    goal = current_goal(change)
    if goal and (goal.status != Goal.Status.ACHIEVED or goal.achieved_in in point.turn_ids):
        change.update(goal, findings="", gaps=[], achieved_in=None)
        pause(change, goal, Reason.REWOUND)


def find_obstacle(change: Change, goal: Goal) -> Obstacle | None:
    """What keeps any turn from being of use, for as long as it lasts."""
    session = change.session
    setup = load_setup(session.agent_id, goal.actor_id, change.locked.team_revision, session.model)
    if setup.member is None or not takes_part(setup.member, session):
        return Obstacle(Reason.NO_ACCESS)
    if not setup.endpoints:
        return Obstacle(Reason.CANNOT_RUN, f"The agent {setup.agent.name} was removed.")
    if session.planning:
        return Obstacle(Reason.PLANNING)
    return Obstacle(Reason.BUDGET_SPENT) if goal.is_spent() else None


def go_on(change: Change, goal: Goal) -> Turn | None:
    """Start the next turn, unless another is open or there is nothing to do but wait for tasks."""
    if sql.open_turn(goal.session_id):
        return None
    turn = Turn(
        session=change.session,
        actor=goal.actor,
        origin=Turn.Origin.GOAL,
        goal_id=goal.id,
        created_at=change.now,
    )
    if _tasks_of(change, goal).exists() and not sql.unread_mail(turn):
        return None
    if goal.turns_in_a_row >= settings.LIMITS.goal_turns:
        pause(change, goal, Reason.TURN_LIMIT)
        return None
    turn.doubts = _unchecked_calls(goal) or None
    change.update(goal, turns=goal.turns + 1, turns_in_a_row=goal.turns_in_a_row + 1)
    report(change, goal, EventType.GOAL_CONTINUED)
    root = root_frame(change)
    if goal.turns == 1:
        objective = Mail(session=change.session, actor=goal.actor, kind=KIND, text=goal.objective)
        start_turn(change, root, turn, [objective])
    else:
        start_turn(change, root, turn)
        position = sql.next_position(root.id)
        add_message(change, root, position, Message.Role.NOTE, kind=KIND, text=texts.CONTINUE)
    return turn


def _review_endings(change: Change, goal: Goal) -> Obstacle | None:
    # Of the turns that one change ends, at most one had started.
    for ended in _data_of(change, EventType.TURN_ENDED):
        if ended["started_at"]:
            return _review_turn(change, goal, change.get(Turn, UUID(ended["id"])))
    # Between turns, stopping the tasks that it waits for is the way to stop it.
    tasks = _data_of(change, EventType.TASK_ENDED)
    stopped = [UUID(task["turn"]) for task in tasks if task["outcome"] == Outcome.CANCELLED]
    is_own = any(change.get(Turn, turn_id).goal_id == goal.id for turn_id in stopped)
    return Obstacle(Reason.CANCELLED) if is_own and not sql.open_turn(goal.session_id) else None


def _review_turn(change: Change, goal: Goal, turn: Turn) -> Obstacle | None:
    error = turn.error or {"code": "", "message": ""}
    # Also one from before the goal: whoever stops their turn does not expect another at once.
    if turn.outcome == Outcome.CANCELLED and turn.actor_id == goal.actor_id and not turn.error:
        return Obstacle(Reason.CANCELLED)
    if turn.goal_id != goal.id:
        return None
    if turn.outcome == Outcome.REFUSED:
        return Obstacle(Reason.REFUSED, error["message"])
    if error["code"] in _HOPELESS:
        return Obstacle(Reason.CANNOT_RUN, error["message"])
    if turn.outcome != Outcome.COMPLETED:
        change.update(goal, unfinished_turns=goal.unfinished_turns + 1)
        is_out = goal.unfinished_turns >= STRIKES
        return Obstacle(Reason.UNFINISHED_TURNS, error["message"]) if is_out else None
    is_idle = turn.origin == Turn.Origin.GOAL and not (
        turn.calls.exists() or _tasks_of(change, goal).exists()
    )
    change.update(goal, unfinished_turns=0, idle_turns=goal.idle_turns + 1 if is_idle else 0)
    return Obstacle(Reason.STALLED) if goal.idle_turns >= STRIKES else None


def _unchecked_calls(goal: Goal) -> list[str]:
    """A new turn must not be a way to repeat what may have run, before a person has looked."""
    turns = Turn.objects.filter(session=goal.session_id, goal_id=goal.id)
    unknown = Call.objects.filter(turn__in=turns, status=Call.Status.UNKNOWN)
    if not (turn_ids := set(unknown.values_list("turn", flat=True))):
        return []
    reported = gate().snapshot(turn_ids)["unknowns"]
    return [each["call"] for each in reported if each["status"] == "pending"]


def _tasks_of(change: Change, goal: Goal) -> QuerySet[Task]:
    return running_tasks(change).filter(turn__goal_id=goal.id)


def _data_of(change: Change, type: EventType) -> list[Mapping[str, Any]]:
    return [event["data"] for event in change.shown if event["type"] == type]
