"""Who may see and change a team, the lock that a change takes, and the admin that must remain."""

from signoff.accounts.models import Member, Role, Team
from signoff.errors import Conflict, Forbidden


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


def is_last_admin(member: Member) -> bool:
    """Among people. A service account cannot sign in to take over."""
    admins = Member.objects.filter(team=member.team_id, role=Role.ADMIN, user__is_active=True)
    others = admins.filter(user__service=None).exclude(id=member.id)
    return member.is_admin and not member.user.is_service and not others.exists()


def keep_an_admin(member: Member) -> None:
    if is_last_admin(member):
        name, team = member.user.username, member.team.name
        detail = f"{name} is the only admin of {team}. Make someone else one first."
        raise Conflict("last_admin", detail, field="role")
