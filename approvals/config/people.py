"""Naming a team's members in its configuration."""

from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from signoff.accounts.members import checked_username
from signoff.accounts.models import Member
from signoff.errors import Invalid
from signoff.teamfile.faults import Faulty, quoted
from signoff.teamfile.specs import scope_of


def a_member(text: str, info: ValidationInfo) -> str:
    try:
        username = checked_username(text)
    except Invalid as error:
        raise Faulty(error.detail) from None
    members = Member.objects.filter(team=scope_of(info).team.id)
    if not members.filter(user__username=username).exists():
        known = list(members.values_list("user__username", flat=True))
        raise Faulty(f"{quoted(username)} is not in the team. Add them first.", username, known)
    return username


Username = Annotated[str, AfterValidator(a_member)]
