"""The probe task. That Redis answers and a worker is alive does not show that tasks get done."""

from functools import cache
from uuid import uuid4

import redis
from django.conf import settings
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from signoff.celery import TIMEOUT_SECONDS, app

# Every worker takes from this queue, with the same command that takes its wake-ups.
ANY_WORKER = "signoff.probes"
REDIS_TROUBLE = (redis.RedisError, OperationalError)
_KEPT_PROBES = 100
_KEPT_SECONDS = 60


def completes(queue: str) -> bool:
    """Whether a worker completes a probe in time. Raises ``REDIS_TROUBLE`` if it cannot be sent."""
    reply_key = f"signoff:probe:{uuid4().hex}"
    _client().ping()
    # A connection of its own: one from the pool may have died with the last Redis.
    with app.connection_for_write() as connection:
        app.send_task("signoff.probe", [reply_key], queue=queue, connection=connection)
    if _client().blpop([reply_key], TIMEOUT_SECONDS):
        return True
    # With no worker to take them, probes would pile up for as long as anyone polls.
    _client().ltrim(queue, 0, _KEPT_PROBES - 1)
    _client().expire(queue, _KEPT_SECONDS)
    return False


@app.task(name="signoff.probe")
def _probe(reply_key: str) -> None:
    with _client().pipeline() as reply:
        reply.rpush(reply_key, "done")
        reply.expire(reply_key, _KEPT_SECONDS)
        reply.execute()


@cache
def _client() -> redis.Redis:
    return redis.Redis.from_url(
        settings.REDIS_URL,
        socket_connect_timeout=TIMEOUT_SECONDS,
        socket_timeout=TIMEOUT_SECONDS + 1,
        retry=Retry(NoBackoff(), 0),
    )
