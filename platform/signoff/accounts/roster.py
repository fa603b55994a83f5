"""What a team's admins do to its list of members. Nothing here changes a user who exists."""

from collections.abc import Iterable

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import QuerySet

from signoff.accounts.links import create_password_link
from signoff.accounts.members import checked_username, record_membership, standing_of
from signoff.accounts.models import Group, Member, OneTimeLink, Role, User
from signoff.errors import Conflict, Forbidden, Invalid, NotFound
from signoff.teamfile.editing import require_reader
from signoff.teamfile.entries import lock_team, name_in, require_admin
from signoff.teamfile.faults import Fault, quoted
from signoff.versions import require_version, version_of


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
def admit(
    admin: Member,
    username: str,
    *,
    site_url: str,
    role: str = Role.MEMBER,
    groups: Iterable[str] = (),
) -> tuple[Member, str | None]:
    """The new member and, only if this call created the user, a link that sets their password."""
    _lock_as(admin)
    chosen = _groups(admin, groups)
    user, is_new = User.objects.get_or_create(
        username=checked_username(username), defaults={"password": make_password(None)}
    )
    member, joined = Member.objects.get_or_create(
        team=admin.team, user=user, defaults={"role": Role(role)}
    )
    if not joined:
        detail = f"{user.username} is in the team already."
        raise Conflict("already_a_member", detail, field="username")
    member.groups.set(chosen)
    link = create_password_link(user, site_url) if is_new else None
    record_membership(member, None, standing_of(member), admin.user)
    return member, link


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
    before = standing_of(member)
    if role and role != member.role:
        _keep_an_admin(member)
        member.role = Role(role)
        member.save()
    if groups is not None:
        member.groups.set(_groups(admin, groups))
    record_membership(member, before, standing_of(member), admin.user)
    return member


@transaction.atomic
def remove_member(admin: Member, username: str, version: str | None) -> None:
    """Their tokens go too. The user stays, with their sessions and votes."""
    member = _claim(admin, username, version)
    _keep_an_admin(member)
    before = standing_of(member)
    member.delete()
    if not member.user.memberships.exists():
        OneTimeLink.objects.filter(user=member.user).delete()
    record_membership(member, before, None, admin.user)


def is_last_admin(member: Member) -> bool:
    admins = Member.objects.filter(team=member.team_id, role=Role.ADMIN, user__is_active=True)
    return member.is_admin and not admins.exclude(id=member.id).exists()


def _lock_as(admin: Member) -> None:
    """An admin who was demoted while they waited for the lock is one no longer."""
    require_admin(admin)
    lock_team(admin.team)
    if not Member.objects.filter(id=admin.id, role=Role.ADMIN).exists():
        raise Forbidden("admins_only", "You are no longer an admin of this team.")


def _claim(admin: Member, username: str, version: str | None) -> Member:
    _lock_as(admin)
    member = access_member(admin, username)
    require_version(version, version_of_member(member), f"{member.user.username}'s membership")
    return member


def _keep_an_admin(member: Member) -> None:
    if is_last_admin(member):
        detail = f"{member.user.username} is the team's only admin. Make someone else one first."
        raise Conflict("last_admin", detail, field="role")


def _groups(admin: Member, names: Iterable[str]) -> list[Group]:
    known = {group.name: group for group in Group.objects.filter(team=admin.team)}
    wanted = [name_in({"name": name}) for name in names]
    for name in wanted:
        if name not in known:
            fault = Fault((), f"There is no group {quoted(name)}.", name, known)
            raise Invalid("unknown_group", fault.message, field="groups")
    return [known[name] for name in wanted]
