"""Receivers of Django's signals, which every way of signing in sends."""

from typing import Any

from allauth.account.authentication import get_authentication_records
from django.http import HttpRequest

from signoff.accounts.members import checked_username
from signoff.accounts.models import User
from signoff.audit.trail import record_for_user
from signoff.errors import Invalid
from signoff.proxies import client_address


def record_sign_in(request: HttpRequest | None, user: User, **_: Any) -> None:
    steps = get_authentication_records(request, user) if request else []
    content = {**origin_of(request), "methods": sorted({step["method"] for step in steps})}
    record_for_user(user, "user.signed_in", content, actor=user)


def record_sign_out(request: HttpRequest | None, user: User | None, **_: Any) -> None:
    if user is not None:
        record_for_user(user, "user.signed_out", origin_of(request), actor=user)


def record_failure(request: HttpRequest | None, credentials: dict[str, Any], **_: Any) -> None:
    """A name that is nobody's belongs to no team, and is often a password in the wrong field."""
    try:
        username = checked_username(str(credentials.get("username", "")))
    except Invalid:
        return
    if user := User.objects.filter(username=username).first():
        record_for_user(user, "user.sign_in_failed", origin_of(request))


def origin_of(request: HttpRequest | None) -> dict[str, Any]:
    address = client_address(request) if request else None
    return {"address": str(address) if address else None}
