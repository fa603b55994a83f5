"""What a team's admins do to its list of members. Nothing here changes a user."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from signoff.accounts.members import checked_username, record_membership, set_role, standing_of
from signoff.accounts.models import Group, Member, OneTimeLink, Role, Team, User
from signoff.accounts.teams import keep_an_admin, lock_team, require_admin, require_reader
from signoff.errors import Forbidden, Invalid, NotFound
from signoff.teamfile.faults import Fault, quoted
from signoff.web.versions import require_version, version_of


def list_members(reader: Member) -> QuerySet[Member]:
    require_reader(reader)
    return reader.team.member_set.select_related("user").prefetch_related("groups")


def access_member(reader: Member, username: str) -> Member:
    members = list_members(reader)
    try:
        return members.get(user__username=checked_username(username))
    except (Invalid, Member.DoesNotExist):
        raise NotFound("member") from None


def group_names(member: Member) -> list[str]:
    return sorted(group.name for group in member.groups.all())


def version_of_member(member: Member) -> str:
    return version_of(member.role, group_names(member))


@transaction.atomic
def change_member(
    admin: Member,
    username: str,
    version: str | None,
    *,
    role: str | None = None,
    groups: Iterable[str] | None = None,
) -> Member:
    member = _claim(admin, username, version)
    set_standing(member, admin.user, role=role, groups=groups)
    return member


@transaction.atomic
def remove_member(admin: Member, username: str, version: str | None) -> None:
    dismiss(_claim(admin, username, version), admin.user)


def set_standing(
    member: Member,
    actor: User | None,
    *,
    role: str | None,
    groups: Iterable[str] | None,
    **origin: Any,
) -> None:
    """The caller holds the team's lock."""
    before = standing_of(member)
    if role and role != member.role:
        set_role(member, role)
    if groups is not None:
        member.groups.set(groups_named(member.team, groups))
    record_membership(member, before, standing_of(member), actor, **origin)


def dismiss(member: Member, actor: User | None, **origin: Any) -> None:
    """The caller holds the team's lock. ``departures`` ends what the member holds."""
    keep_an_admin(member)
    before = standing_of(member)
    member.delete()
    if not member.user.memberships.exists():
        OneTimeLink.objects.filter(user=member.user).delete()
    record_membership(member, before, None, actor, **origin)


def lock_as(admin: Member) -> None:
    """An admin who was demoted while they waited for the lock is one no longer."""
    require_admin(admin)
    lock_team(admin.team)
    if not Member.objects.filter(id=admin.id, role=Role.ADMIN).exists():
        raise Forbidden("admins_only", "You are no longer an admin of this team.")


def _claim(admin: Member, username: str, version: str | None) -> Member:
    lock_as(admin)
    member = access_member(admin, username)
    require_version(version, version_of_member(member), f"{member.user.username}'s membership")
    return member


def groups_named(team: Team, names: Iterable[str]) -> list[Group]:
    known = {group.name: group for group in Group.objects.filter(team=team)}
    wanted = [unicodedata.normalize("NFC", name).strip() for name in names]
    for name in wanted:
        if name not in known:
            fault = Fault((), f"There is no group {quoted(name)}.", name, known)
            raise Invalid("unknown_group", fault.message, field="groups")
    return [known[name] for name in wanted]
