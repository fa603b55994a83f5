"""Who finds and steers which schedules and triggers. Admins and auditors see the team's."""

from uuid import UUID

from django.db.models import QuerySet

from agents.access import find, require_may_act
from agents.automation.models import Automation
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.errors import Conflict, Forbidden


def automations_of(member: Member, kind: str, *, whole_team: bool = False) -> QuerySet[Automation]:
    if whole_team and not member.oversees:
        raise Forbidden("admins_only", f"Only admins and auditors see the team's {kind}s.")
    rows = Automation.objects.filter(team=member.team_id, kind=kind)
    rows = rows.select_related("owner", "agent")
    return rows if whole_team else rows.filter(owner=member.user_id)


def access_automation(member: Member, kind: str, row_id: str | UUID) -> Automation:
    return find(automations_of(member, kind, whole_team=member.oversees), row_id, kind)


def claim(member: Member, row: Automation) -> Automation:
    """The row as it is now, locked, for its owner or an admin to change."""
    visible = automations_of(member, row.kind, whole_team=member.oversees)
    row = find(visible.select_for_update(of=["self"]), row.id, row.kind)
    require_may_act(member)
    if not owns(member, row):
        member.require_scope(Scope.ALL)
    return row


def locked(row_id: UUID, *, skip_locked: bool = False) -> Automation | None:
    rows = Automation.objects.select_for_update(of=["self"], skip_locked=skip_locked)
    return rows.select_related("owner", "agent").filter(id=row_id).first()


def owns(member: Member, row: Automation) -> bool:
    return row.owner_id == member.user_id


def require_owner(member: Member, row: Automation) -> None:
    require_may_act(member)
    if not owns(member, row):
        detail = f"This {row.kind} acts as {row.owner.display_name}, so only they can do that."
        raise Forbidden("not_owner", detail)


def require_undeclared(row: Automation) -> None:
    if row.declared:
        detail = f"This {row.kind} is one of the team's settings. An admin changes it there."
        raise Conflict("declared", detail)
