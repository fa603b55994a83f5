"""Redis and the workers."""

from collections.abc import Iterator

from django.conf import settings

from signoff.doctor.findings import Finding, broken, note, ok, quote


def check_cluster() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        yield ok("redis", "Not needed: REDIS_URL is not set.")
        yield ok("workers", "Not needed: `signoff serve` runs turns itself.")
        return
    from signoff.monitoring import probes  # The embedded shape never loads Celery.

    try:
        completed = probes.completes(probes.ANY_WORKER)
    except probes.REDIS_TROUBLE as error:
        yield broken(
            "redis", f"It cannot be used ({quote(error)}). Start it, or correct REDIS_URL."
        )
        yield note("workers", "Not checked. Run this again once Redis answers.")
        return
    yield ok("redis", "It answers.")
    if completed:
        yield ok("workers", "A probe task completed.")
    else:
        mend = "Start `signoff worker` with the same REDIS_URL, or read its log."
        yield broken("workers", f"No worker completed a probe task. {mend}")
