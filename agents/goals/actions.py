"""What people do to a goal. Each action has committed by the time it returns."""

from django.conf import settings

from agents.access import owns, require_part
from agents.actions import derive_title
from agents.goals.models import Goal, Reason
from agents.goals.pursuit import find_obstacle, go_on
from agents.goals.standing import current_goal, pause, report
from agents.goals.texts import PAUSES
from agents.kernel.change import Change, open_change
from agents.models import EventType, Mail, Session, Turn
from signoff.accounts.models import Member
from signoff.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from signoff.text import clean_text

MAX_TOKENS = 10**12


def set_goal(
    member: Member, session: Session, objective: str, token_budget: int | None = None
) -> tuple[Goal, Turn | None]:
    """Return its first turn too, unless that has to wait for another."""
    require_part(member, session)
    objective = _checked_objective(objective)
    with open_change(session.id, "post_message") as change:
        require_part(member, session)  # Again under the lock, which removing a share holds too.
        if earlier := current_goal(change):
            if earlier.status != Goal.Status.ACHIEVED:
                detail = f"This session's goal is {earlier.status}. Clear it to set another."
                raise Conflict("goal_exists", detail)
            earlier.delete()
        goal = Goal(
            session=change.session,
            actor=member.user,
            objective=objective,
            token_budget=token_budget,
            created_at=change.now,
        )
        _require_clear_way(change, goal)
        change.insert(goal)
        change.keep(goal)
        change.update(change.session, goal_id=goal.id, last_message_at=change.now)
        if not change.session.title:
            derive_title(change, Mail(text=objective))
        report(change, goal, EventType.GOAL_SET, by=member.user)
        return goal, go_on(change, goal)


def pause_goal(member: Member, session: Session) -> Goal:
    """Its turn ends before the next round. Pausing twice, or too late, does no harm."""
    require_part(member, session)
    with open_change(session.id, "update_session") as change:
        goal = _stoppable(change, member)
        if goal.is_active:
            pause(change, goal, Reason.REQUESTED, by=member.user)
    return goal


def resume_goal(
    member: Member, session: Session, more_tokens: int | None = None
) -> tuple[Goal, Turn | None]:
    """``more_tokens`` come on top of what is left. A goal without a budget then has one."""
    require_part(member, session)
    with open_change(session.id, "post_message") as change:
        goal = _found(change)
        if goal.actor_id != member.user_id:
            detail = f"Only {goal.actor.display_name}, whose goal it is, can resume it."
            raise Forbidden("not_yours", detail)
        if goal.status != Goal.Status.PAUSED:
            raise Conflict("not_paused", f"The goal is {goal.status}, and not paused.")
        if more_tokens:
            change.update(goal, token_budget=max(goal.token_budget or 0, goal.tokens) + more_tokens)
        _require_clear_way(change, goal)
        change.update(goal, status=Goal.Status.ACTIVE, reason="", detail="", gap_digests=[])
        change.update(goal, **dict.fromkeys(Goal.COUNTS, 0))
        report(change, goal, EventType.GOAL_RESUMED, by=member.user)
        return goal, go_on(change, goal)


def clear_goal(member: Member, session: Session) -> None:
    """Its turn and its tasks end before their next rounds."""
    require_part(member, session)
    with open_change(session.id, "update_session") as change:
        goal = _stoppable(change, member)
        report(change, goal, EventType.GOAL_CLEARED, by=member.user)
        change.update(change.session, goal_id=None)
        goal.delete()


def _found(change: Change) -> Goal:
    if goal := current_goal(change):
        return goal
    raise NotFound("goal")


def _stoppable(change: Change, member: Member) -> Goal:
    goal = _found(change)
    if goal.actor_id != member.user_id and not owns(member, change.session):
        detail = f"Only {goal.actor.display_name} or the session's owner can stop this goal."
        raise Forbidden("not_yours", detail)
    return goal


def _require_clear_way(change: Change, goal: Goal) -> None:
    if obstacle := find_obstacle(change, goal):
        if obstacle.reason == Reason.BUDGET_SPENT:
            detail = "The goal's token budget is spent. Say how many more tokens it may use."
            raise Conflict("goal_budget_spent", detail, field="more_tokens")
        if obstacle.reason == Reason.PLANNING:
            detail = "A goal cannot run in plan mode. Approve a plan first, or turn the mode off."
            raise Conflict("goal_cannot_run", detail)
        raise Conflict("goal_cannot_run", obstacle.detail or PAUSES[obstacle.reason])


def _checked_objective(objective: str) -> str:
    limit = settings.LIMITS.goal_characters
    if len(objective) > limit:
        detail = (
            f"objective: It may have at most {limit:,} characters, since every request repeats it. "
            "Put the details in a file, and name that."
        )
        raise TooLarge("objective_too_large", detail, field="objective")
    if not (objective := clean_text(objective).strip()):
        raise Invalid("invalid_field", "objective: The objective is empty.", field="objective")
    return objective
