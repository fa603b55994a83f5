"""How many requests a caller has made this minute. A cluster counts them in Redis."""

import time

from django.conf import settings
from django.core.cache import cache

from signoff.accounts.models import Member
from signoff.errors import TooMany

WINDOW_SECONDS = 60


def count_request(member: Member) -> dict[str, str]:
    """Against their token or, from a browser, against them. Returns headers for the answer."""
    window, elapsed = divmod(int(time.time()), WINDOW_SECONDS)
    key = f"requests:{(member.token or member).id}:{window}"
    try:
        count = cache.incr(key)
    except ValueError:
        count = 1 if cache.add(key, 1, 2 * WINDOW_SECONDS) else cache.incr(key)
    limit, reset = settings.LIMITS.requests_per_minute, WINDOW_SECONDS - elapsed
    if count > limit:
        raise TooMany(
            "rate_limited",
            f"A token may make {limit:,} requests a minute (SIGNOFF_LIMIT_REQUESTS_PER_MINUTE).",
            retry_after_seconds=reset,
        )
    return {
        "RateLimit-Limit": str(limit),
        "RateLimit-Remaining": str(limit - count),
        "RateLimit-Reset": str(reset),
    }
