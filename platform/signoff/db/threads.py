"""Database work for coroutines, on bounded pools of threads.

asgiref runs all such work on one shared thread, where one slow query stalls every socket. Each
thread here keeps its connection, and holds no transaction between two jobs.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeVar

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connections

P = ParamSpec("P")
T = TypeVar("T")

# The database is away, busy or full, or it ended a stalled transaction. Trying again may help.
DATABASE_TROUBLE = (OperationalError, InterfaceError, InternalError)


class Pool:
    def __init__(self, name: str, size: Callable[[], int]) -> None:
        self._name = name
        self._size = size
        self._executor: ThreadPoolExecutor | None = None
        self._connections: list[Any] = []

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._executor is None:
            self._executor = ThreadPoolExecutor(self._size(), self._name, self._adopt_connection)
        job = partial(_run_job, function, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._executor, job)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None
        while self._connections:
            self._connections.pop().close()

    def _adopt_connection(self) -> None:
        connection = connections["default"]
        connection.inc_thread_sharing()  # For ``close``, which runs on another thread.
        self._connections.append(connection)


def _run_job(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    try:
        return function(*args, **kwargs)
    except DATABASE_TROUBLE:
        connections["default"].close()
        raise


WRITERS = Pool("writer", lambda: settings.DATABASE_THREADS)
READERS = Pool("reader", lambda: 2)
# Apart from the writers, so that leases are renewed even while all of those wait for a lock.
KEEPER = Pool("keeper", lambda: 1)


async def read(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a query. A connection that went stale since its last use is replaced."""
    for _ in range(2):
        try:
            return await READERS.run(function, *args, **kwargs)
        except DATABASE_TROUBLE as error:
            if type(error.__cause__).__name__ == "PoolTimeout":  # It has waited long enough.
                raise
    return await READERS.run(function, *args, **kwargs)


def close_pools() -> None:
    for pool in (WRITERS, READERS, KEEPER):
        pool.close()
