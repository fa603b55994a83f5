"""Making service accounts and their tokens. Roles, groups and removal are as for any member."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import QuerySet

from signoff.accounts import roster, tokens
from signoff.accounts.members import checked_username, record_membership, standing_of
from signoff.accounts.models import SERVICE_SUFFIX, Member, Role, ServiceAccount, Team, User
from signoff.accounts.teams import lock_team, require_admin, require_reader
from signoff.errors import Conflict, Invalid, NotFound
from signoff.text import shorten

NAME_CHARACTERS = 64


def accounts_in(team: Team) -> QuerySet[Member]:
    members = team.member_set.filter(user__service__isnull=False)
    return members.select_related("user").prefetch_related("groups", "user__service__keepers")


def list_accounts(reader: Member) -> QuerySet[Member]:
    require_reader(reader)
    return accounts_in(reader.team)


def access_account(reader: Member, name: str) -> Member:
    accounts = list_accounts(reader)
    try:
        return accounts.get(user__username=username_for(name))
    except (Invalid, Member.DoesNotExist):
        raise NotFound("service account") from None


def username_for(name: str) -> str:
    """The name may have the suffix already."""
    stem = name.strip().lower().removesuffix(SERVICE_SUFFIX)
    try:
        if len(stem) <= NAME_CHARACTERS:
            return checked_username(stem + SERVICE_SUFFIX)
    except Invalid:
        pass
    detail = (
        f"{shorten(name, 80)!r} cannot name a service account. Use up to {NAME_CHARACTERS} "
        "letters, digits, dots and dashes, such as billing-bot."
    )
    raise Invalid("invalid_name", detail, field="name")


@transaction.atomic
def create_account(admin: Member, name: str, **standing: Any) -> Member:
    roster.lock_as(admin)
    return add_account(admin.team, name, admin.user, **standing)


@transaction.atomic
def add_account(
    team: Team,
    name: str,
    actor: User | None,
    *,
    role: str = Role.MEMBER,
    groups: Iterable[str] = (),
) -> Member:
    """One that the team once removed comes back, with its sessions and its keepers."""
    username = username_for(name)
    _check_room(lock_team(team))
    user, is_new = User.objects.get_or_create({"password": make_password(None)}, username=username)
    account = ServiceAccount.objects.create(user=user, team=team) if is_new else user.service
    if account.team_id != team.id or user.memberships.exists():
        raise Conflict("username_taken", f"{username} is taken. Choose another name.", field="name")
    member = Member.objects.create(team=team, user=user, role=Role(role))
    member.groups.set(roster.groups_named(team, groups))
    record_membership(member, None, standing_of(member), actor)
    return member


@transaction.atomic
def create_token(admin: Member, account_name: str, name: str = "", **terms: Any) -> str:
    """The admin becomes a keeper: from now on, the account's votes count as theirs."""
    roster.lock_as(admin)
    admin.user.require_person("make tokens")  # There would be nobody to count votes against.
    account = access_account(admin, account_name)
    account.user.service.keepers.add(admin.user)
    return tokens.issue_token(account, admin, name, **terms)


def revoke_token(admin: Member, account_name: str, token_id: str) -> None:
    require_admin(admin)
    tokens.withdraw_token(access_account(admin, account_name), token_id, admin.user)


def keepers_of(account: Member) -> list[User]:
    return sorted(account.user.service.keepers.all(), key=lambda user: user.username)


def _check_room(team: Team) -> None:
    limit = settings.LIMITS.service_accounts
    if accounts_in(team).count() >= limit:
        detail = (
            f"A team may have {limit:,} service accounts (SIGNOFF_LIMIT_SERVICE_ACCOUNTS). "
            "Remove one first."
        )
        raise Conflict("too_many_service_accounts", detail)
