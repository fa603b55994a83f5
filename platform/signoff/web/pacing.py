"""Sending no faster than the client takes it. Daphne would hold the rest in memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any


class _Valve:
    """Twisted's push producer: it is paused while the connection's buffer is full."""

    def __init__(self) -> None:
        self.is_open = asyncio.Event()
        self.is_open.set()

    def pauseProducing(self) -> None:
        self.is_open.clear()

    def resumeProducing(self) -> None:
        self.is_open.set()

    stopProducing = resumeProducing


@asynccontextmanager
async def paced(channel: Any, transport: Any, stalled_seconds: float) -> AsyncIterator[None]:
    """Wait until what the block wrote has left, and drop a client that does not take it in time."""
    valve = _Valve()
    channel.registerProducer(valve, True)
    try:
        yield
        if not valve.is_open.is_set():
            await asyncio.wait_for(valve.is_open.wait(), stalled_seconds)
    except TimeoutError:
        transport.abortConnection()
    finally:
        channel.unregisterProducer()
