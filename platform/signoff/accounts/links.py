"""One-time links, which stand in for a default password."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from signoff.accounts.access import may_use_password
from signoff.accounts.members import add_member
from signoff.accounts.models import OneTimeLink, Role, User
from signoff.accounts.tokens import digest_of
from signoff.audit.trail import record_for_user
from signoff.errors import Problem

LIFETIME = timedelta(days=3)
DEFAULT_URL = "http://127.0.0.1:8000"


class LinkSpent(Problem):
    status = 410

    def __init__(self) -> None:
        super().__init__(
            "link_spent",
            "This link was used already, has expired or is incomplete. Sign in, or ask whoever "
            "runs this site for a new one.",
        )


def create_setup_link(site_url: str) -> str | None:
    """A link that creates the first admin, or None once there is a user."""
    return None if User.objects.exists() else _link(site_url, "first_admin", _create_token(None))


def create_password_link(
    user: User, site_url: str = DEFAULT_URL, *, lifetime: timedelta = LIFETIME
) -> str:
    user.require_person("have a password")
    return link_to("set_password", _create_token(user, lifetime), site_url)


def purpose_of_link(user: User) -> str:
    if settings.OIDC and not may_use_password(user):
        return f"ties the account to theirs at {settings.OIDC.name}"
    return "sets their password"


def describe_link(user: User, link: str) -> str:
    """As a command prints it."""
    terms = f"It works once, within {LIFETIME.days} days"
    return f"This link {purpose_of_link(user)}. {terms}:\n\n    {link}\n"


def link_to(route: str, token: str, site_url: str) -> str:
    return _link(settings.PUBLIC_URL or site_url.rstrip("/"), route, token)


def check_setup_link(token: str) -> None:
    if User.objects.exists() or not _valid(token).filter(user=None).exists():
        raise LinkSpent


def user_for_link(token: str) -> User:
    link = _valid(token).filter(user__is_active=True).first()
    if link is None or link.user is None:
        raise LinkSpent
    return link.user


@transaction.atomic
def create_first_admin(
    token: str, *, username: str, password: str, team: str, time_zone: str = "UTC"
) -> User:
    # Every start prints a link of its own. Locking them all leaves one winner among them.
    links = OneTimeLink.objects.filter(user=None)
    list(links.select_for_update().order_by("digest"))
    check_setup_link(token)
    links.delete()
    user = add_member(username, team, role=Role.ADMIN, operator=True, time_zone=time_zone).user
    set_password(user, password, actor=user)
    return user


@transaction.atomic
def use_password_link(token: str, password: str) -> User:
    user = spend_link(token)
    set_password(user, password, actor=user)
    return user


def spend_link(token: str) -> User:
    """Call it in a transaction. The user's other links go with it."""
    user = User.objects.select_for_update(no_key=True).get(id=user_for_link(token).id)
    if not _valid(token).exists():
        raise LinkSpent
    OneTimeLink.objects.filter(user=user).delete()
    return user


def set_password(user: User, password: str, *, actor: User | None = None) -> None:
    """Also voids the user's links. Without an actor, it is the operator who sets it."""
    user.require_person("have a password")
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        OneTimeLink.objects.filter(user=user).delete()
        record_for_user(user, "user.password_changed", {}, actor=actor)


def _create_token(user: User | None, lifetime: timedelta = LIFETIME) -> str:
    token, now = secrets.token_urlsafe(32), timezone.now()
    OneTimeLink.objects.filter(expires_at__lte=now).delete()
    OneTimeLink.objects.create(digest=digest_of(token), user=user, expires_at=now + lifetime)
    return token


def _link(site_url: str, route: str, token: str) -> str:
    # In the query, because Django logs the path of a request that fails.
    return f"{site_url}{reverse(route)}?token={token}"


def _valid(token: str) -> QuerySet[OneTimeLink]:
    return OneTimeLink.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now())
