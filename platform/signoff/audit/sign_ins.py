"""Receivers of Django's signals, which every way of signing in sends."""

from typing import Any

from django.http import HttpRequest

from signoff.accounts.members import checked_username
from signoff.accounts.models import User
from signoff.audit.trail import record_for_user
from signoff.errors import Invalid


def record_sign_in(request: HttpRequest | None, user: User, **_: Any) -> None:
    record_for_user(user, "user.signed_in", _origin(request), actor=user)


def record_sign_out(request: HttpRequest | None, user: User | None, **_: Any) -> None:
    if user is not None:
        record_for_user(user, "user.signed_out", _origin(request), actor=user)


def record_failure(request: HttpRequest | None, credentials: dict[str, Any], **_: Any) -> None:
    """A name that is nobody's belongs to no team, and is often a password in the wrong field."""
    try:
        username = checked_username(str(credentials.get("username", "")))
    except Invalid:
        return
    if user := User.objects.filter(username=username).first():
        record_for_user(user, "user.sign_in_failed", _origin(request))


def _origin(request: HttpRequest | None) -> dict[str, Any]:
    return {"address": request.META.get("REMOTE_ADDR") if request else None}
