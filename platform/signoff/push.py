"""Best-effort messages between processes, over the channel layer.

A push may be lost, so none carries anything that the database does not also hold, or soon will.
Each process sends what has piled up as one batch, and receives a feed once however many sockets
follow it. Without Redis there is only one process, and no layer to go through.
"""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels import DEFAULT_CHANNEL_LAYER
from channels.layers import channel_layers
from django.conf import settings

from signoff.db import threads

logger = logging.getLogger(__name__)

Push = dict[str, Any]

CHECK_SECONDS = 2.0
_SEND_TIMEOUT_SECONDS = 2.0
_OUTBOX_SIZE = 20_000
_BACKLOG_SIZE = 500


class Subscription:
    """Holds the latest pushes that its reader has not taken yet."""

    def __init__(self) -> None:
        self._pushes: deque[Push] = deque(maxlen=_BACKLOG_SIZE)
        self._arrived = asyncio.Event()

    def put(self, push: Push) -> None:
        self._pushes.append(push)
        self._arrived.set()

    async def take(self) -> list[Push]:
        await self._arrived.wait()
        self._arrived.clear()
        pushes = list(self._pushes)
        self._pushes.clear()
        return pushes


@dataclass(frozen=True)
class Feed:
    """Pushes about one kind of thing, each addressed by that thing's id.

    ``check`` makes up for lost pushes. Every few seconds it is given all the ids that this
    process follows, in hex, and returns a push for each from the database. Those that differ from
    the last time are delivered.
    """

    name: str
    check: Callable[[list[str]], dict[str, Push]] | None = None

    def publish(self, key: UUID, push: Push) -> None:
        """From any thread. A process without services, such as a command, pushes nothing."""
        if _hub is not None:
            _hub.publish(self, key, push)

    @contextmanager
    def subscribe(self, key: UUID) -> Iterator[Subscription]:
        assert _hub is not None, "The process's services are not running."
        followers = _hub.followers(self)
        subscription = Subscription()
        followers.setdefault(key.hex, set()).add(subscription)
        try:
            yield subscription
        finally:
            followers[key.hex].remove(subscription)
            if not followers[key.hex]:
                del followers[key.hex]


class _Hub:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._layer: Any = settings.REDIS_URL and channel_layers.make_backend(DEFAULT_CHANNEL_LAYER)
        # Pub/sub ignores the number of the database, which is what keeps two installations apart.
        self._prefix = f"signoff.{urlsplit(settings.REDIS_URL).path.strip('/') or 0}."
        self._followers: dict[str, dict[str, set[Subscription]]] = {}
        self._outbox: deque[tuple[str, str, Push]] = deque(maxlen=_OUTBOX_SIZE)
        self._filled = asyncio.Event()
        self._announced = False
        self._tasks: list[asyncio.Task[None]] = []
        self._start(self._send_batches())

    def publish(self, feed: Feed, key: UUID, push: Push) -> None:
        self._outbox.append((feed.name, key.hex, push))
        if not self._announced:
            self._announced = True
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._filled.set)

    def followers(self, feed: Feed) -> dict[str, set[Subscription]]:
        if feed.name not in self._followers:
            self._followers[feed.name] = {}
            if self._layer:
                self._start(self._receive(feed))
            if feed.check:
                self._start(self._check(feed, feed.check))
        return self._followers[feed.name]

    async def close(self) -> None:
        # More than once: on Python 3.11 the Redis client can swallow a cancellation.
        for _ in range(20):
            if running := [task for task in self._tasks if task.cancel()]:
                await asyncio.wait(running, timeout=0.1)
        await self._send()
        if self._layer:
            with suppress(Exception):
                await asyncio.wait_for(self._layer.flush(), _SEND_TIMEOUT_SECONDS)

    def _start(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(self._loop.create_task(coroutine))

    async def _send_batches(self) -> None:
        while True:
            await self._filled.wait()
            self._filled.clear()
            self._announced = False
            if not await self._send():
                await asyncio.sleep(1)

    async def _send(self) -> bool:
        batches = defaultdict(list)
        for _ in range(len(self._outbox)):
            name, key, push = self._outbox.popleft()
            batches[name].append((key, push))
        if not self._layer:
            for name, batch in batches.items():
                self._deliver(name, batch)
            return True
        try:
            async with asyncio.timeout(_SEND_TIMEOUT_SECONDS):
                for name, batch in batches.items():
                    message = {"type": "batch", "batch": batch}
                    await self._layer.group_send(self._prefix + name, message)
        except Exception as error:
            logger.warning("Pushes were dropped: %s", type(error).__name__)
            return False
        return True

    async def _receive(self, feed: Feed) -> None:
        while True:
            try:
                await self._join_and_receive(feed)
            except Exception as error:
                logger.warning("Pushes cannot be received: %s", type(error).__name__)
                await asyncio.sleep(1)

    async def _join_and_receive(self, feed: Feed) -> None:
        """In the pub/sub layer, a group does not expire and a channel has no capacity."""
        group, channel = self._prefix + feed.name, await self._layer.new_channel()
        try:
            await self._layer.group_add(group, channel)
            while True:
                self._deliver(feed.name, (await self._layer.receive(channel))["batch"])
        finally:
            with suppress(Exception):
                await self._layer.group_discard(group, channel)

    async def _check(self, feed: Feed, check: Callable[[list[str]], dict[str, Push]]) -> None:
        known: dict[str, Push] = {}
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            keys = list(self._followers[feed.name])
            try:
                found = await threads.read(check, keys) if keys else {}
            except Exception as error:
                logger.warning("Lost pushes cannot be made up: %s", type(error).__name__)
            else:
                self._deliver(feed.name, [(k, p) for k, p in found.items() if known.get(k) != p])
                known = found

    def _deliver(self, name: str, batch: list[tuple[str, Push]]) -> None:
        followers = self._followers.get(name, {})
        for key, push in batch:
            for subscription in followers.get(key, ()):
                subscription.put(push)


_hub: _Hub | None = None


def start() -> None:
    global _hub
    _hub = _Hub()


async def stop() -> None:
    global _hub
    hub, _hub = _hub, None
    if hub is not None:
        await hub.close()
