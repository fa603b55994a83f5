"""What people do about plan mode. Each action has committed by the time it returns."""

from agents.access import owns, require_owner, require_part
from agents.kernel.change import Change, open_change
from agents.kernel.mailbox import root_frame
from agents.models import EventType, Session
from agents.planning.keeping import keep_plan
from agents.planning.switching import running_commands, switch_planning
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.errors import Conflict, Forbidden


def set_planning(member: Member, session: Session, planning: bool) -> None:
    """Whoever takes part may turn it on. Turning it off is a decision, and the owner's."""
    with open_change(session.id, "update_session") as change:
        require_part(member, session)
        if planning == change.session.planning:
            return
        if not owns(member, session):
            _require_allowed_to_guests(change, member, session, planning)
        if not planning:
            member.require_scope(Scope.DECIDE)
        user = member.user.username
        message = f"{user} turned plan mode {'on' if planning else 'off'}."
        notice = {"code": "planning_set", "message": message, "user": user}
        change.report(EventType.NOTICE, root_frame(change), notice)
        switch_planning(change, planning, user)


def clear_plan(member: Member, session: Session) -> None:
    """Take a plan that has served its purpose out of the prompt."""
    require_part(member, session)
    require_owner(member, session)
    with open_change(session.id, "update_session") as change:
        if change.session.planning:
            raise Conflict("still_planning", "The plan can be cleared once plan mode is over.")
        keep_plan(change, "", None)


def _require_allowed_to_guests(
    change: Change, member: Member, session: Session, planning: bool
) -> None:
    owner = session.owner.display_name
    if not planning:
        raise Forbidden("not_owner", f"Only {owner} can turn plan mode off.", field="planning")
    if task := running_commands(change).exclude(turn__actor=member.user_id).first():
        name = task.turn.actor.display_name
        detail = f"Plan mode would stop a background command of {name}'s. Wait, or ask {owner}."
        raise Forbidden("not_yours", detail, field="planning")
