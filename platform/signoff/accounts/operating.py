"""What an operator does to any account, under the rules that bind a team's admins.

Each locks the user before their teams, as saving a user does. Where ``operator`` is None, it is
the command line.
"""

from collections.abc import Iterable

from django.db import transaction

from signoff.accounts import links, roster
from signoff.accounts.access import require_operator
from signoff.accounts.members import add_member, checked_name, checked_username
from signoff.accounts.models import Member, Role, Team, User
from signoff.accounts.teams import keep_an_admin, lock_team
from signoff.audit.trail import record_for_user
from signoff.errors import Conflict, Invalid, NotFound
from signoff.teamfile.faults import Fault, quoted


def find_user(username: str) -> User:
    """Only for the operator."""
    try:
        return User.objects.get(username=checked_username(username))
    except (Invalid, User.DoesNotExist):
        raise NotFound("user") from None


def find_team(name: str) -> Team:
    """For the operator, who may be told of other teams."""
    if team := Team.objects.filter(name=checked_name(name, "team")).first():
        return team
    known = list(Team.objects.values_list("name", flat=True))
    raise Invalid("no_team", Fault((), f"There is no team {quoted(name)}.", name, known).message)


def found_team(operator: User, name: str, *, admin: str) -> Team:
    require_operator(operator)
    return add_member(admin, name, role=Role.ADMIN, actor=operator).team


@transaction.atomic
def admit(operator: User, team: Team, username: str, *, role: str) -> Member:
    """A user who is new has no password."""
    require_operator(operator)
    user = _locked(username=checked_username(username))
    if lock_team(team).member_set.filter(user=user).exists():
        raise Conflict("already_a_member", f"{user} is in {team.name} already.")
    return add_member(username, team.name, role=role, actor=operator)


@transaction.atomic
def change_member(operator: User, member: Member, *, role: str, groups: Iterable[str]) -> None:
    roster.set_standing(_claim(operator, member), operator, role=role, groups=groups)


@transaction.atomic
def remove_member(operator: User | None, member: Member) -> None:
    roster.dismiss(_claim(operator, member), operator)


@transaction.atomic
def set_access(
    operator: User | None, user: User, *, active: bool | None = None, operates: bool | None = None
) -> None:
    """``departures`` ends what a deactivated user holds."""
    if operator:
        require_operator(operator)
    if user == operator and False in (active, operates):
        detail = "You cannot take away your own access. Ask another operator."
        raise Conflict("own_access", detail)
    stored = _locked(id=user.id)
    if stored is None:
        raise NotFound("user")
    changes = []
    if active is not None and active != stored.is_active:
        if not active:
            _keep_admins(stored)
        stored.is_active = active
        changes.append("user.activated" if active else "user.deactivated")
    if operates is not None and operates != stored.is_superuser:
        stored.require_person("be an operator")
        stored.is_superuser = stored.is_staff = operates
        changes.append("user.made_operator" if operates else "user.no_longer_operator")
    if changes:
        stored.save(update_fields=["is_active", "is_superuser", "is_staff"])
    for type in changes:
        record_for_user(stored, type, {}, actor=operator)


@transaction.atomic
def issue_password_link(
    operator: User | None, user: User, site_url: str = links.DEFAULT_URL
) -> str:
    """Without an operator, it is the command line that asks."""
    if operator:
        require_operator(operator)
    require_active(user)
    link = links.create_password_link(user, site_url)
    record_for_user(user, "user.password_link_issued", {}, actor=operator)
    return link


def require_active(user: User) -> None:
    if not user.is_active:
        raise Conflict("inactive", f"{user} is deactivated. Activate the account first.")


def _locked(**which: object) -> User | None:
    return User.objects.select_for_update(no_key=True).filter(**which).first()


def _claim(operator: User | None, member: Member) -> Member:
    if operator:
        require_operator(operator)
    current = lock_team(member.team).member_set.filter(id=member.id).first()
    if current is None:
        raise NotFound("member")
    return current


def _keep_admins(user: User) -> None:
    for team in Team.objects.filter(member__user=user).order_by("id"):
        for member in lock_team(team).member_set.filter(user=user):
            keep_an_admin(member)
