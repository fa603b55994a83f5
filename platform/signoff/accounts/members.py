"""Adding people to teams."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import transaction

from signoff.accounts.models import SERVICE_SUFFIX, Group, Member, OneTimeLink, Role, Team, User
from signoff.accounts.profile import checked_display_name, checked_email, checked_time_zone
from signoff.accounts.teams import keep_an_admin, lock_team
from signoff.audit import trail
from signoff.errors import Invalid
from signoff.text import shorten

_NAME = re.compile(r"\w[\w .-]{0,63}")
_USERNAME = re.compile(r"\w[\w.@+-]{0,149}")


def checked_name(text: str, what: str) -> str:
    """The name of a team or a group, as it is stored."""
    name = unicodedata.normalize("NFC", text).strip()
    if not _NAME.fullmatch(name):
        raise Invalid(
            "invalid_name",
            f"{shorten(text, 80)!r} cannot name a {what}. Use up to 64 letters, digits, spaces, "
            "dots, dashes and underscores, starting with a letter or a digit.",
            field=what,
        )
    return name


def checked_username(text: str) -> str:
    """Usernames are stored in lower case, so that nobody can pose as Ada by being ada."""
    username = User.normalize_username(text).strip().lower()
    if not _USERNAME.fullmatch(username):
        raise Invalid(
            "invalid_name",
            f"{shorten(text, 80)!r} cannot be a username. Use up to 150 letters, digits and "
            "@ . + - _, starting with a letter or a digit.",
            field="username",
        )
    return username


def checked_personal_username(text: str) -> str:
    if (username := checked_username(text)).endswith(SERVICE_SUFFIX):
        detail = f"Usernames that end in {SERVICE_SUFFIX} are for service accounts. Choose another."
        raise Invalid("invalid_name", detail, field="username")
    return username


@transaction.atomic
def add_member(
    username: str,
    team_name: str,
    *,
    role: str | None = None,
    groups: Iterable[str] = (),
    operator: bool = False,
    name: str | None = None,
    time_zone: str | None = None,
    email: str | None = None,
    actor: User | None = None,
) -> Member:
    """Create whichever of the user, team and groups are new. A new user has no password.

    Someone who is in the team already keeps their groups, and their role unless one is given.
    """
    user, is_new = User.objects.get_or_create(
        username=checked_personal_username(username), defaults={"password": make_password(None)}
    )
    promoted, old_email = operator and not user.is_superuser, user.email
    if operator:
        user.is_superuser = user.is_staff = True
    if name is not None:
        user.first_name = checked_display_name(name)
    if time_zone is not None:
        user.time_zone = checked_time_zone(time_zone)
    if email is not None:
        user.email, user.email_confirmed = checked_email(email), True  # On the operator's word.
    user.save()  # Its lock also keeps two additions of one user apart.
    team, founded = Team.objects.get_or_create(name=checked_name(team_name, "team"))
    made = [("team", team.name)] if founded else []
    member, joined = Member.objects.get_or_create(team=lock_team(team), user=user)
    before = None if joined else standing_of(member)
    if role:
        set_role(member, role)
    for group_name in groups:
        group, new = Group.objects.get_or_create(team=team, name=checked_name(group_name, "group"))
        made += [("group", group.name)] if new else []
        member.groups.add(group)
    if user.email != old_email and not is_new:
        OneTimeLink.objects.filter(user=user).delete()
        trail.record_for_user(user, "user.email_changed", {}, actor=actor)
    if promoted:
        trail.record_for_user(user, "user.made_operator", {}, actor=actor)
    for kind, made_name in made:
        trail.record(team.id, "config.created", {"kind": kind, "name": made_name}, actor=actor)
    record_membership(member, before, standing_of(member), actor)
    return member


def set_role(member: Member, role: str) -> None:
    """The caller holds the team's lock."""
    if role != Role.ADMIN:
        keep_an_admin(member)
    member.role = Role(role)
    member.save()
    if not member.is_admin:  # For good: a later promotion must not bring their links back.
        member.invitations.all().delete()


def standing_of(member: Member) -> dict[str, Any]:
    groups = sorted(member.groups.values_list("name", flat=True))
    return {"role": str(member.role), "groups": groups}


def record_membership(
    member: Member,
    before: dict[str, Any] | None,
    after: dict[str, Any] | None,
    actor: User | None = None,
    **origin: Any,
) -> None:
    """Takes ``standing_of`` the member, or None where they are not in the team."""
    if before == after:
        return
    if before and after:
        changes = {key: (before[key], after[key]) for key in after if before[key] != after[key]}
        type, content = "member.updated", {"changes": trail.before_and_after(changes)}
    else:
        type, content = "member.added" if after else "member.removed", after or before or {}
    named = {"username": member.user.username, **content, **origin}
    trail.record(member.team_id, type, named, actor=actor, subject=member.user_id)


def find_member(username: str, team_name: str) -> Member:
    """For the operator, who may be told what is missing."""
    username, team_name = checked_username(username), checked_name(team_name, "team")
    if member := Member.objects.filter(user__username=username, team__name=team_name).first():
        return member
    teams = Team.objects.filter(member__user__username=username).values_list("name", flat=True)
    where = f"Their teams: {', '.join(teams)}." if teams else "Add them with `signoff user add`."
    raise Invalid("not_a_member", f"{username} is not in the team {team_name}. {where}")
