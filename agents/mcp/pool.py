"""A process's kept connections.

Each serves one user, so that what a server remembers of a session is never another person's.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any
from uuid import UUID
from weakref import WeakValueDictionary

from agents.mcp import catalogue
from agents.mcp.errors import Trouble
from agents.mcp.models import Link
from signoff.db import threads

if TYPE_CHECKING:
    from agents.mcp.connection import Connection

IDLE_SECONDS = 900
MOST_IDLE = 64
# For one user and one server.
PROCESSES_AT_ONCE = 4
REQUESTS_AT_ONCE = 64
_CLOSE_SECONDS = 10

Key = tuple[str, UUID | None]
Listing = list[dict[str, Any]]


@dataclass(eq=False)
class _Kept:
    key: Key
    connection: "Connection"
    idle_since: float | None = None


@dataclass
class Check:
    """A listing that turns wait for together. Its result is the problem, or ""."""

    task: asyncio.Task[str]
    began: float = field(default_factory=time.monotonic)


class Pool:
    def __init__(self) -> None:
        self.checks: dict[str, Check] = {}
        self._kept: list[_Kept] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._places: WeakValueDictionary[Key, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def lend(
        self, link: Link, user_id: UUID | None
    ) -> AsyncIterator[tuple["Connection", Listing]]:
        """A connection on which the server has just listed its tools. Raises ``Trouble``.

        Listing is harmless, so a connection that has died is found out before a call is at stake.
        """
        key = (link.key, user_id)
        async with self._place(key, link):
            kept, listing = await self._find_live(key, link)
            try:
                await _record_listing(kept.connection, listing)
                yield kept.connection, listing
            finally:
                kept.idle_since = time.monotonic()
                if user_id is None:
                    self._drop(kept)
                for oldest in self._idle()[:-MOST_IDLE]:
                    self._drop(oldest)

    async def check(self, link: Link, user_id: UUID | None) -> str:
        try:
            async with self.lend(link, user_id):
                return ""
        except Trouble as trouble:
            return str(trouble)

    async def tidy(self) -> None:
        """Close what nobody uses, and what was opened under settings that are gone."""
        since = time.monotonic() - IDLE_SECONDS
        self.checks = {k: c for k, c in self.checks.items() if c.began > since or not c.task.done()}
        if idle := self._idle():
            ids = {kept.connection.link.id for kept in idle}
            current = await threads.read(catalogue.current_keys, ids)
            for kept in idle:
                if kept.idle_since and (kept.idle_since < since or kept.key[0] not in current):
                    self._drop(kept)

    async def close(self) -> None:
        checks = [check.task for check in self.checks.values()]
        for task in checks:
            task.cancel()
        for kept in list(self._kept):
            self._drop(kept)
        if tasks := [*checks, *self._tasks]:
            await asyncio.wait(tasks, timeout=_CLOSE_SECONDS)

    @asynccontextmanager
    async def _place(self, key: Key, link: Link) -> AsyncIterator[None]:
        most = PROCESSES_AT_ONCE if link.server.command else REQUESTS_AT_ONCE
        places = self._places.setdefault(key, asyncio.Semaphore(most))
        try:
            async with asyncio.timeout(link.server.timeout_seconds):
                await places.acquire()
        except TimeoutError:
            raise Trouble(f"It is busy with {most} other calls of this user.") from None
        try:
            yield
        finally:
            places.release()

    async def _find_live(self, key: Key, link: Link) -> tuple[_Kept, Listing]:
        """The oldest comes first, so that calls in a row meet the same session."""
        if kept := next((k for k in self._kept if k.key == key and k.idle_since), None):
            kept.connection.link = link
            with suppress(Trouble):
                return kept, await self._list(kept)
            for other in self._idle():
                if other.key == key:
                    self._drop(other)
        kept = await self._open(key, link)
        try:
            return kept, await self._list(kept)
        except Trouble as trouble:
            await _record(catalogue.record_problem, link, str(trouble))
            raise Trouble(str(trouble)) from None  # A lost listing leaves nothing in doubt.

    async def _list(self, kept: _Kept) -> Listing:
        kept.idle_since = None
        try:
            return await kept.connection.list_tools()
        except BaseException:
            self._drop(kept)
            raise

    async def _open(self, key: Key, link: Link) -> _Kept:
        kept = _Kept(key, (await load_client())(link, _list_again))
        self._kept.append(kept)
        self._tasks.add(kept.connection.task)
        kept.connection.task.add_done_callback(self._tasks.discard)
        kept.connection.task.add_done_callback(lambda _: self._drop(kept))
        return kept

    def _idle(self) -> list[_Kept]:
        return sorted((k for k in self._kept if k.idle_since), key=lambda k: k.idle_since or 0)

    def _drop(self, kept: _Kept) -> None:
        if kept in self._kept:
            self._kept.remove(kept)
            kept.connection.close()


_pools: dict[asyncio.AbstractEventLoop, Pool] = {}


def pool() -> Pool:
    loop = asyncio.get_running_loop()
    return _pools.get(loop) or _pools.setdefault(loop, Pool())


async def close_pool() -> None:
    if closing := _pools.pop(asyncio.get_running_loop(), None):
        await closing.close()


async def load_client() -> type["Connection"]:
    """On a thread: the import takes long enough to stall every stream of the process."""
    if _connection_class.cache_info().currsize:
        return _connection_class()
    return await asyncio.to_thread(_connection_class)


@cache
def _connection_class() -> type["Connection"]:
    found: type[Connection] = import_module("agents.mcp.connection").Connection
    return found


async def _list_again(connection: "Connection") -> None:
    with suppress(Trouble):  # The next call finds out, and reconnects.
        await _record_listing(connection, await connection.list_tools())


async def _record_listing(connection: "Connection", listing: Listing) -> None:
    try:
        await _record(catalogue.record_listing, connection.link, listing, connection.protocol)
    except Trouble as trouble:
        await _record(catalogue.record_problem, connection.link, str(trouble))
        raise


async def _record(record: Callable[..., None], *facts: Any) -> None:
    with suppress(*threads.DATABASE_TROUBLE):  # The next listing stores it.
        await threads.WRITERS.run(record, *facts)
