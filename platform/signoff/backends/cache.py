"""The cluster's cache. It holds only rate counters, so without Redis each process keeps its own."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import redis
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache, RedisCacheClient
from redis.backoff import NoBackoff
from redis.retry import Retry

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 0.5
PAUSE_SECONDS = 2


class OptionalRedisCache(RedisCache):
    @property
    def _cache(self) -> Any:
        return _client(self._servers[0])  # type: ignore[attr-defined]


class _OptionalClient:
    def __init__(self, url: str) -> None:
        self._paused_until = 0.0
        self._own = LocMemCache(__name__, {"OPTIONS": {"MAX_ENTRIES": 20_000}})
        self._client = RedisCacheClient(
            [url],
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 1),
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if time.monotonic() >= self._paused_until:
                try:
                    return getattr(self._client, name)(*arguments)
                except redis.RedisError as error:
                    # Otherwise every request would wait for the timeout of a silent server.
                    self._paused_until = time.monotonic() + PAUSE_SECONDS
                    logger.warning("Rates are counted per process until Redis answers: %s", error)
            return getattr(self._own, name)(*arguments)

        return call


@cache
def _client(url: str) -> _OptionalClient:
    # Under ASGI Django makes a backend for each request, and each would open its own connection.
    return _OptionalClient(url)
