"""Invitations by link, the only way in which a team's admins bring someone in.

An admin never names an account and never holds its password link. So they cannot enrol anyone
against their will, nor take over an account that another team trusts.
"""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from signoff.accounts.links import link_to
from signoff.accounts.members import checked_personal_username, standing_of
from signoff.accounts.models import Invitation, Member, Role, User
from signoff.accounts.roster import groups_named, lock_as
from signoff.accounts.teams import lock_team, require_reader
from signoff.accounts.tokens import digest_of
from signoff.audit.trail import record
from signoff.errors import Conflict, Invalid, NotFound, Problem
from signoff.formats.durations import DAY, parse_duration
from signoff.ids import parse_id
from signoff.text import clean_text

DEFAULT_LIFETIME = "7 days"
LONGEST_DAYS = 30
MOST_USES = 100
MOST_OPEN = 200
NOTE_CHARACTERS = 100


class InvitationSpent(Problem):
    status = 410

    def __init__(self) -> None:
        super().__init__(
            "invitation_spent",
            "This invitation was used or revoked, has expired, or its link is incomplete. Ask an "
            "admin of the team for a new one.",
        )


def list_invitations(reader: Member) -> QuerySet[Invitation]:
    require_reader(reader)
    return _open().filter(maker__team=reader.team_id).prefetch_related("groups")


def invitation_for(token: str) -> Invitation:
    invitation = _open().filter(digest=digest_of(token.strip())).first()
    if invitation is None:
        raise InvitationSpent
    return invitation


@transaction.atomic
def invite(
    admin: Member,
    *,
    site_url: str,
    role: str = Role.MEMBER,
    groups: Iterable[str] = (),
    expires_after: str = DEFAULT_LIFETIME,
    uses: int = 1,
    note: str = "",
) -> tuple[Invitation, str]:
    """The invitation, and its link, which cannot be had again."""
    lock_as(admin)
    _make_room(admin)
    token = secrets.token_urlsafe(32)
    invitation = admin.invitations.create(
        digest=digest_of(token),
        note=_checked_note(note),
        role=Role(role),
        uses_left=_checked_uses(uses),
        expires_at=timezone.now() + _checked_lifetime(expires_after),
    )
    invitation.groups.set(groups_named(admin.team, groups))
    _record(admin, "invitation.created", invitation)
    return invitation, link_to("invitation", token, site_url)


@transaction.atomic
def revoke_invitation(admin: Member, invitation_id: str) -> None:
    lock_as(admin)
    found = list_invitations(admin).filter(id=parse_id(invitation_id, "invitation"))
    if (invitation := found.first()) is None:
        raise NotFound("invitation")
    found.update(uses_left=0)
    _record(admin, "invitation.revoked", invitation)


@transaction.atomic
def accept(token: str, user: User) -> Member:
    user.require_person("join another team")
    return _join(_claim(token), user)


def sign_up(token: str, *, username: str, password: str, name: str, time_zone: str) -> Member:
    """Takes a name and a time zone that have been checked."""
    # Hashed before the team is locked, since it takes a while.
    fields = {"password": make_password(password), "first_name": name, "time_zone": time_zone}
    with transaction.atomic():
        invitation = _claim(token)
        user, is_new = User.objects.get_or_create(
            fields, username=checked_personal_username(username)
        )
        if not is_new:
            detail = "This username is taken. Choose another or, if it is yours, sign in."
            raise Conflict("username_taken", detail, field="username")
        return _join(invitation, user)


def terms_of(invitation: Invitation) -> dict[str, Any]:
    return {
        "note": invitation.note,
        "role": str(invitation.role),
        "groups": sorted(group.name for group in invitation.groups.all()),
        "uses_left": invitation.uses_left,
        "expires_at": invitation.expires_at.isoformat(),
        "invited_by": invitation.maker.user.username,
    }


def _open() -> QuerySet[Invitation]:
    return Invitation.objects.select_related("maker__user", "maker__team").filter(
        uses_left__gt=0,
        expires_at__gt=timezone.now(),
        maker__role=Role.ADMIN,
        maker__user__is_active=True,
    )


def _claim(token: str) -> Invitation:
    """Read again under the team's lock, which a rival, a revocation and a demotion all take."""
    lock_team(invitation_for(token).maker.team)
    return invitation_for(token)


def _join(invitation: Invitation, user: User) -> Member:
    team = invitation.maker.team
    member, joined = Member.objects.get_or_create({"role": invitation.role}, team=team, user=user)
    if not joined:
        raise Conflict("already_a_member", f"You are in {team.name} already.")
    member.groups.set(invitation.groups.all())
    Invitation.objects.filter(id=invitation.id).update(uses_left=F("uses_left") - 1)
    origin = {"invitation": invitation.id, "invited_by": invitation.maker.user.username}
    content = {"username": user.username, **standing_of(member), **origin}
    record(team.id, "member.added", content, actor=user, subject=user.id)
    return member


def _make_room(admin: Member) -> None:
    still_open = list_invitations(admin)
    Invitation.objects.filter(maker__team=admin.team_id).exclude(id__in=still_open).delete()
    if still_open.count() >= MOST_OPEN:
        detail = f"A team can have {MOST_OPEN} open invitations. Revoke some first."
        raise Conflict("too_many_invitations", detail)


def _checked_note(text: str) -> str:
    note = " ".join(clean_text(text).split())
    if len(note) > NOTE_CHARACTERS:
        detail = f"A note has at most {NOTE_CHARACTERS} characters."
        raise Invalid("invalid_field", detail, field="note")
    return note


def _checked_uses(uses: int) -> int:
    if not 1 <= uses <= MOST_USES:
        raise Invalid("invalid_field", f"A link admits 1 to {MOST_USES} people.", field="uses")
    return uses


def _checked_lifetime(text: str) -> timedelta:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise Invalid("invalid_field", str(error), field="expires_after") from None
    if seconds > LONGEST_DAYS * DAY:
        detail = f"An invitation lasts at most {LONGEST_DAYS} days."
        raise Invalid("invalid_field", detail, field="expires_after")
    return timedelta(seconds=seconds)


def _record(admin: Member, type: str, invitation: Invitation) -> None:
    record(admin.team_id, type, terms_of(invitation), actor=admin.user, subject=invitation.id)
