"""Asking for a person's data to be deleted. Once that has committed, it will be."""

import secrets
from contextlib import suppress
from functools import partial

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone

from approvals.retention.erasing import advance
from approvals.retention.holdings import Holdings, HoldingsData, people_of, teams_of
from approvals.retention.models import Erasure
from signoff.accounts import operating, roster
from signoff.accounts.access import require_operator
from signoff.accounts.members import checked_username
from signoff.accounts.models import Member, Team, User
from signoff.accounts.teams import lock_team, require_admin
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.db.batches import repeat_for
from signoff.errors import Conflict, Forbidden, Invalid, NotFound

# How long a request works on it before leaving the rest to the chore.
INLINE_SECONDS = 3
# No username that a person can be given starts like this, so nobody can take a stand-in over.
STAND_IN_PREFIX = "~deleted-"

WORDINGS = {
    "erasure.started": Wording(
        lambda facts: f"{facts['who']} had {facts['username'] or 'a person'}'s data deleted"
    ),
    "erasure.finished": Wording("The deletion of a person's data is complete"),
}


def access_person(admin: Member, username: str) -> User:
    require_admin(admin)
    with suppress(Invalid, User.DoesNotExist):
        return people_of(admin.team).get(username=checked_username(username))
    raise NotFound("member")


def preview_everywhere(user: User) -> list[HoldingsData]:
    return [Holdings(team, user).count() for team in teams_of(user)]


def erase_in_team(admin: Member, username: str, confirm: str, *, audit: bool = False) -> bool:
    """It removes them from the team too. Return whether all is gone already."""
    user = access_person(admin, username)
    _check(user, admin.user, confirm)
    if audit and not admin.user.is_superuser:
        detail = (
            "audit: Only an operator may erase audit entries, which hold admins to account too."
        )
        raise Forbidden("operators_only", detail, field="audit")
    with transaction.atomic():
        roster.lock_as(admin)
        _begin(admin.team, access_person(admin, username), admin.user, audit=audit)
    return work_on(user, admin.team)


def erase_everywhere(operator: User | None, user: User, confirm: str, *, audit: bool) -> bool:
    """The account goes too. Without ``operator``, it is the command line."""
    if operator:
        require_operator(operator)
    _check(user, operator, confirm)
    with transaction.atomic():
        operating.set_access(operator, user, active=False)
        teams = [lock_team(team) for team in teams_of(user)]
        for team in teams:
            _begin(team, user, operator, audit=audit)
        Erasure.objects.get_or_create(team=None, user=user)
    return work_on(user)


def erase_by_command(team: Team, user: User, confirm: str, *, audit: bool) -> bool:
    _check(user, None, confirm)
    with transaction.atomic():
        _begin(lock_team(team), user, None, audit=audit)
    return work_on(user, team)


def work_on(user: User, team: Team | None = None) -> bool:
    """For a few seconds. Return whether nothing is left."""
    erasures = Erasure.objects.filter(user=user.id, **({"team": team} if team else {}))
    repeat_for(INLINE_SECONDS, partial(advance, erasures))
    return not erasures.exists()


def outcome_in_words(username: str, *, done: bool) -> str:
    return f"{username}'s data is {'deleted' if done else 'being deleted, in the background'}."


def _check(user: User, by: User | None, confirm: str) -> None:
    if user == by:
        raise Conflict("own_data", "You cannot delete your own data. Someone else has to.")
    if user.username.startswith(STAND_IN_PREFIX):
        raise Conflict("stand_in", f"{user} is nobody's account. Others' records refer to it.")
    if confirm.strip().lower() != user.username:
        detail = f"To confirm, type the username: {user.username}"
        raise Invalid("not_confirmed", detail, field="confirm")


def _begin(team: Team, user: User, by: User | None, *, audit: bool) -> None:
    """The caller holds the team's lock. Asking again can only add the audit entries."""
    under_way = Erasure.objects.filter(team=team, user=user)
    if under_way.exists():
        if audit:
            under_way.update(with_trail=True)
        return
    sessions = Holdings(team, user).sessions.count()
    facts = {"username": None if audit else user.username, "audit": audit, "sessions": sessions}
    erasure = Erasure.objects.create(team=team, user=user, stand_in=_stand_in(), with_trail=audit)
    if member := team.member_set.filter(user=user).first():
        roster.dismiss(member, by)
    trail.record(team.id, "erasure.started", facts, actor=by, subject=erasure.id)


def _stand_in() -> User:
    return User.objects.create(
        username=f"{STAND_IN_PREFIX}{secrets.token_hex(4)}",
        first_name="Deleted user",
        password=make_password(None),
        is_active=False,
        deactivated_at=timezone.now(),
    )
