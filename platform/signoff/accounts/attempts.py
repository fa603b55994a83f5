"""Bounds on guessing, counted together with django-allauth's own."""

from typing import Literal

from allauth.core import ratelimit
from django.http import HttpRequest

from signoff.accounts.models import User
from signoff.errors import TooMany


def count_attempt(
    request: HttpRequest, action: Literal["signup", "change_password"], user: User | None = None
) -> None:
    if not ratelimit.consume(request, action=action, user=user):
        detail = "There were too many attempts. Wait a minute, then try again."
        raise TooMany("rate_limited", detail, retry_after_seconds=60)
