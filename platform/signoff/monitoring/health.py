"""Whether this process should be given work. Anyone may ask, so the answer is only fixed words."""

import asyncio
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial

from django.conf import settings
from django.db import Error, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from signoff.db.migrating import applied_migrations, pending_migrations
from signoff.monitoring.watches import Watch
from signoff.process import stopping

Checks = dict[str, str]

OK = "ok"
LEAST_FREE_BYTES = 10_000_000
CONNECT_SECONDS = 3
# Under the one second after which Kubernetes takes a probe for failed.
_WAIT_SECONDS = 0.5
_SILENT_SECONDS = 3


@dataclass(frozen=True)
class Readiness:
    status: str
    checks: Checks

    @property
    def http_status(self) -> int:
        return 200 if self.status in ("ready", "degraded") else 503

    @property
    def body(self) -> dict[str, object]:
        return {"status": self.status, "checks": self.checks}


async def web_readiness() -> Readiness:
    """Without Redis or workers it still stores what it is sent, so it should get traffic."""
    queue = ""
    if settings.REDIS_URL:
        from signoff.monitoring import probes  # The embedded shape never loads Celery.

        queue = probes.ANY_WORKER
    return await _readiness(queue, vital=("database", "migrations"))


async def worker_readiness(own_queue: str) -> Readiness:
    """A deploy should not go on until the new worker has itself completed a probe."""
    return await _readiness(own_queue, vital=("database", "migrations", "redis", "probe"))


@contextmanager
def own_connection() -> Iterator[BaseDatabaseWrapper]:
    """Outside the pool, where a busy process would look like a dead database."""
    connection = connections.create_connection("default").copy()
    if connection.vendor == "postgresql":
        connection.settings_dict["OPTIONS"] |= {"pool": False, "connect_timeout": CONNECT_SECONDS}
    try:
        yield connection
    finally:
        connection.close()


async def _readiness(queue: str, vital: tuple[str, ...]) -> Readiness:
    if stopping.has_begun():
        return Readiness("stopping", {})
    answers = await asyncio.gather(*(watch.read() for watch in _watches(queue)))
    checks = {name: state for answer in answers for name, state in answer.items()}
    failing = {name for name, state in checks.items() if state != OK}
    if failing.intersection(vital):
        return Readiness("unavailable", checks)
    return Readiness("degraded" if failing else "ready", checks)


@cache
def _watches(queue: str) -> list[Watch[Checks]]:
    asks: dict[str, Callable[[], Checks]] = {"database": _check_database, "disk": _check_disk}
    if queue:
        asks["probe"] = partial(_check_cluster, queue)
    return [
        Watch(
            ask, silent={name: "silent"}, wait_seconds=_WAIT_SECONDS, silent_seconds=_SILENT_SECONDS
        )
        for name, ask in asks.items()
    ]


def _check_database() -> Checks:
    try:
        with own_connection() as connection:
            pending = pending_migrations(applied_migrations(connection))
    except Error:
        return {"database": "unreachable"}
    return {"database": OK, "migrations": "pending" if pending else OK}


def _check_disk() -> Checks:
    try:
        free_bytes = shutil.disk_usage(settings.DATA_DIR).free
    except OSError:
        return {"disk": "unreachable"}
    return {"disk": OK if free_bytes >= LEAST_FREE_BYTES else "full"}


def _check_cluster(queue: str) -> Checks:
    from signoff.monitoring import probes

    try:
        return {"redis": OK, "probe": OK if probes.completes(queue) else "silent"}
    except probes.REDIS_TROUBLE:
        return {"redis": "unreachable"}
