"""Bounds on guessing, and on what can be tried without being signed in.

They are counted in the database, so they outlast a restart and hold while Redis is away.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from ipaddress import IPv6Address, IPv6Network
from typing import Literal, NamedTuple

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from signoff.accounts.models import User
from signoff.db.batches import purge
from signoff.errors import Invalid, TooMany
from signoff.proxies import client_address
from signoff.signin.models import AttemptCount

Action = Literal["password", "code", "mail", "sign_up"]


class Bound(NamedTuple):
    per: Literal["account", "address", "both"]
    attempts: int
    minutes: int


BOUNDS: dict[Action, list[Bound]] = {
    # One address cannot use up an account's attempts, and so cannot lock its owner out.
    "password": [Bound("both", 5, 5), Bound("account", 25, 15), Bound("address", 50, 5)],
    "code": [Bound("account", 5, 5), Bound("account", 30, 24 * 60), Bound("address", 50, 5)],
    "mail": [Bound("account", 3, 15), Bound("account", 10, 24 * 60), Bound("address", 20, 15)],
    "sign_up": [Bound("address", 20, 1)],
}
_WHAT = {
    "password": "failed sign-ins",
    "code": "wrong codes",
    "mail": "requests for a mail",
    "sign_up": "attempts to sign up",
}


@transaction.atomic
def count(request: HttpRequest, action: Action, account: str = "") -> list[AttemptCount]:
    """An attempt that any bound refuses counts towards none."""
    now, network = timezone.now(), _network(request)
    whose = {"account": account, "address": network, "both": f"{network} {account}"}
    counts = {bound: _raised(action, bound, whose[bound.per], now) for bound in BOUNDS[action]}
    if spent := [(row.ends_at, b.per) for b, row in counts.items() if row.count > b.attempts]:
        ends_at, per = max(spent)
        seconds = math.ceil((ends_at - now).total_seconds())
        where = "from your network" if per == "address" else "for this account"
        detail = f"Too many {_WHAT[action]} {where}. Try again in {_in_words(seconds)}."
        raise TooMany("rate_limited", detail, retry_after_seconds=seconds)
    return list(counts.values())


@contextmanager
def guess(request: HttpRequest, action: Action, account: str) -> Iterator[None]:
    """Counted first, so that guesses made at once cannot outrun it, and taken back if right.

    A wrong guess is one that raises.
    """
    counts = count(request, action, account)
    yield
    for row in counts:
        same_window = AttemptCount.objects.filter(digest=row.digest, ends_at=row.ends_at)
        same_window.update(count=F("count") - 1)


def require_password(request: HttpRequest, user: User, typed: str, field: str) -> None:
    """For a change of password. Or a stolen token or browser would get guesses of its own."""
    with guess(request, "password", user.username):
        if not user.check_password(typed):
            raise Invalid("wrong_password", "This is not your password.", field=field)


def forget_old_attempts() -> bool:
    return purge(AttemptCount.objects.filter(ends_at__lt=timezone.now() - timedelta(hours=1)))


def _raised(action: Action, bound: Bound, whose: str, now: datetime) -> AttemptCount:
    counted = f"{action} {bound} {whose}"
    digest = salted_hmac("signoff.throttle", counted, algorithm="sha256").hexdigest()
    row, _ = AttemptCount.objects.select_for_update().get_or_create({"ends_at": now}, digest=digest)
    if row.ends_at <= now:
        row.count, row.ends_at = 0, now + timedelta(minutes=bound.minutes)
    row.count += 1
    row.save()
    return row


def _network(request: HttpRequest) -> str:
    address = client_address(request)
    # One subscriber has a whole /64.
    is_v6 = isinstance(address, IPv6Address)
    return str(IPv6Network((address, 64), strict=False) if is_v6 else address)


def _in_words(seconds: int) -> str:
    if seconds > 90 * 60:
        return f"{math.ceil(seconds / 3600)} hours"
    return f"{math.ceil(seconds / 60)} minutes" if seconds > 60 else "a minute"
