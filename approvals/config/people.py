"""Naming a team's members in its configuration."""

from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from signoff.accounts.members import checked_username
from signoff.accounts.models import Member
from signoff.errors import Invalid
from signoff.teamfile.faults import Faulty, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.specs import scope_of


def a_member(text: str, info: ValidationInfo) -> str:
    try:
        username = checked_username(text)
    except Invalid as error:
        raise Faulty(error.detail) from None
    scope = scope_of(info)
    members = Member.objects.filter(team=scope.team.id)
    if not (members.filter(user__username=username).exists() or _is_named(scope, username)):
        known = list(members.values_list("user__username", flat=True))
        raise Faulty(f"{quoted(username)} is not in the team. Add them first.", username, known)
    return username


def _is_named(scope: Scope, username: str) -> bool:
    """Someone who has left the team must not keep its own export from being applied."""
    in_rules = any(username in rule.approver_users for rule in scope["rules"].rows.values())
    return in_rules or any(budget.user == username for budget in scope["budgets"].rows.values())


Username = Annotated[str, AfterValidator(a_member)]
