"""How many requests a caller has made this minute. A cluster counts them in Redis."""

import time
from contextlib import suppress

from django.conf import settings
from django.core.cache import cache

from signoff.accounts.models import Member
from signoff.errors import TooMany

WINDOW_SECONDS = 60


def count_request(member: Member) -> dict[str, str]:
    """Against their token or, from a browser, against them. Returns headers for the answer."""
    window, elapsed = divmod(int(time.time()), WINDOW_SECONDS)
    count = _count(f"requests:{(member.token or member).id}:{window}")
    limit, reset = settings.LIMITS.requests_per_minute, WINDOW_SECONDS - elapsed
    if count > limit:
        raise TooMany(
            "rate_limited",
            f"A caller may make {limit:,} requests a minute (SIGNOFF_LIMIT_REQUESTS_PER_MINUTE).",
            retry_after_seconds=reset,
        )
    return {
        "RateLimit-Limit": str(limit),
        "RateLimit-Remaining": str(limit - count),
        "RateLimit-Reset": str(reset),
    }


def _count(key: str) -> int:
    # Twice, since another request may add the counter first, or Redis come or go meanwhile.
    for _ in range(2):
        with suppress(ValueError):
            return cache.incr(key)
        if cache.add(key, 1, 2 * WINDOW_SECONDS):
            break
    return 1
