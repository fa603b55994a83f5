"""Who may see and change a team's settings and members, and the lock that a change takes."""

from signoff.accounts.models import Member, Team
from signoff.errors import Forbidden


def require_reader(member: Member) -> None:
    if not member.oversees:
        raise Forbidden("admins_only", "Only admins and auditors may see the team's settings.")


def require_admin(member: Member) -> None:
    if not (member.is_admin and member.may_act):
        raise Forbidden("admins_only", "Only an admin may change the team's configuration.")


def lock_team(team: Team) -> Team:
    """One change at a time, so that what it checked still holds when it saves."""
    # Without ``no_key``, every insert of a row that belongs to the team would wait too.
    return Team.objects.select_for_update(no_key=True).get(id=team.id)
