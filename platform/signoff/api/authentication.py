"""Who calls the API: a program with a token, or a browser with its cookie."""

import time

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware

from signoff.accounts.access import require_member
from signoff.accounts.models import Member
from signoff.accounts.tokens import digest_of, member_for_token
from signoff.errors import Forbidden, TooMany
from signoff.outbound import AGENT_HEADER
from signoff.problems import Unauthorized, csrf_failed

WINDOW_SECONDS = 60


def authenticate(request: HttpRequest) -> Member:
    """Find the caller and count the request against their rate. An async view needs a thread."""
    if AGENT_HEADER in request.headers:
        raise Forbidden("agents_not_allowed", "An agent's tool cannot call Signoff's API.")
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() == "bearer":
        member = member_for_token(secret.strip())
        if member is None:
            raise Unauthorized("invalid_token", "The token is wrong, or it was revoked.")
        _count_request(digest_of(secret.strip()))
    elif request.user.is_authenticated:
        _CsrfCheck(lambda _: HttpResponse()).process_view(request, lambda _: HttpResponse(), (), {})
        member = require_member(request)
        _count_request(str(member.id))
    else:
        raise Unauthorized(
            "not_signed_in",
            "Send the header `Authorization: Bearer TOKEN`. `signoff token create` makes a token.",
        )
    return member


class _CsrfCheck(CsrfViewMiddleware):
    def _reject(self, request: HttpRequest, reason: str) -> None:
        raise csrf_failed(reason)


def _count_request(caller: str) -> None:
    window, elapsed = divmod(int(time.time()), WINDOW_SECONDS)
    key = f"requests:{caller}:{window}"
    try:
        count = cache.incr(key)
    except ValueError:
        count = 1 if cache.add(key, 1, 2 * WINDOW_SECONDS) else cache.incr(key)
    limit = settings.LIMITS.requests_per_minute
    if count > limit:
        raise TooMany(
            "rate_limited",
            f"A token may make {limit:,} requests a minute (SIGNOFF_LIMIT_REQUESTS_PER_MINUTE).",
            retry_after_seconds=WINDOW_SECONDS - elapsed,
        )
