"""A goal's row within a change, and the events and audit entries that report on it."""

from agents import sql
from agents.goals.models import Goal, Reason
from agents.goals.shapes import show_goal
from agents.kernel.change import Change
from agents.models import EventType, Frame, Turn
from signoff.accounts.models import User
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.text import shorten

# So many unfinished turns, idle turns, claims of being blocked or failed checks pause a goal.
STRIKES = 3
_DETAIL_CHARACTERS = 500

# Admins read the trail, so it has neither the objective nor what a model said about it.
WORDINGS: dict[str, Wording] = {
    EventType.GOAL_SET: Wording("{who} set a goal"),
    EventType.GOAL_PAUSED: Wording(
        lambda facts: (
            f"{facts['who']} paused a goal"
            if facts["reason"] == Reason.REQUESTED
            else f"A goal of {facts['who']} was paused: {facts['reason'].replace('_', ' ')}"
        )
    ),
    EventType.GOAL_RESUMED: Wording("{who} resumed a goal"),
    EventType.GOAL_ACHIEVED: Wording("A goal of {who} was achieved, with {tokens:,} tokens"),
    EventType.GOAL_CLEARED: Wording("{who} cleared a goal"),
}


def current_goal(change: Change) -> Goal | None:
    """All of a change shares one copy. A session without a goal costs no query."""
    goal_id = change.session.goal_id
    return change.get(Goal, goal_id) if goal_id else None


def goal_served_by(change: Change, turn: Turn) -> Goal | None:
    return current_goal(change) if turn.goal_id == change.session.goal_id else None


def pause(
    change: Change, goal: Goal, reason: Reason, detail: str = "", *, by: User | None = None
) -> None:
    detail = shorten(" ".join(detail.split()), _DETAIL_CHARACTERS)
    change.update(goal, status=Goal.Status.PAUSED, reason=reason, detail=detail)
    report(change, goal, EventType.GOAL_PAUSED, by=by)


def report(change: Change, goal: Goal, type: EventType, *, by: User | None = None) -> None:
    goal.actor = change.get(User, goal.actor_id)
    # It stands in the transcript with the latest turn, and is rewound with that.
    opens = type in (EventType.GOAL_SET, EventType.GOAL_CONTINUED)
    turn_id = None if opens else sql.get(Frame, goal.session_id).turn_id
    change.emit(type, {**show_goal(goal), "by": by.username if by else None}, turn=turn_id)
    if type in WORDINGS:
        session = change.session
        facts = {"goal": goal.id, "token_budget": goal.token_budget, "tokens": goal.tokens}
        content = {**facts, "reason": goal.reason} if type == EventType.GOAL_PAUSED else facts
        change.at_commit(
            *trail.statements(
                session.team_id,
                type.value,
                content,
                actor=by or goal.actor,
                subject=session.id,
                at=change.now,
            )
        )
