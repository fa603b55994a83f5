"""The service that empties an outbox. Any number of processes may run it on one table."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Generic, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from signoff.db import threads
from signoff.db.batches import purge
from signoff.errors import Problem
from signoff.outbox import table, wakeups
from signoff.outbox.table import Outgoing, Row

logger = logging.getLogger(__name__)

# Makes up for a lost wake-up. It is all that an idle dispatcher does.
LOOK_SECONDS = 5.0
PURGE_SECONDS = 3600
_GRACE_SECONDS = 2


class Undelivered(Exception):
    """``reason`` is shown and logged. With ``final``, another attempt would fare no better."""

    def __init__(self, reason: str, *, final: bool = False, wait_seconds: float = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.final = final
        self.wait_seconds = wait_seconds  # The receiver asked to be left alone for this long.


class Unwanted(Exception):
    """There is no longer cause to send it. The text says why."""


class _Outcome(NamedTuple):
    status: Outgoing.Status
    reason: str = ""
    wait_seconds: float = 0


class Dispatcher(Generic[Row]):
    """Subclass it, and name the subclass in ``settings.SERVICES``."""

    outbox: type[Row]
    at_once: ClassVar[int] = 12  # In one process, over all lanes.

    async def send(self, row: Row) -> None:
        """Return once the receiver has it, or raise one of the above. Cancelled at its deadline."""
        raise NotImplementedError

    def width(self, lane: str) -> int:
        """How many of the lane's rows one process sends at once."""
        return 1

    def outdated(self) -> Iterable[QuerySet[Any]]:
        yield self.outbox._default_manager.filter(finished_at__lt=timezone.now() - table.KEPT)

    async def start(self) -> None:
        self._sending: dict[asyncio.Task[None], Row] = {}
        self._look_now = asyncio.Event()
        chores = self._keep_dispatching(), self._keep_purging()
        self._chores = [asyncio.create_task(chore) for chore in chores]

    async def stop(self) -> None:
        await _cancel(self._chores)
        if self._sending:
            await asyncio.wait(self._sending, timeout=_GRACE_SECONDS)
        unsent = list(self._sending.values())
        await self.abandon()
        with suppress(TimeoutError, *threads.DATABASE_TROUBLE):  # The claims then run out.
            async with asyncio.timeout(_GRACE_SECONDS):
                for row in unsent:
                    await threads.WRITERS.run(table.hand_back, row)

    async def abandon(self) -> None:
        """Drop everything and write nothing, as a crash would."""
        await _cancel([*self._chores, *self._sending])

    async def _keep_dispatching(self) -> None:
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, self._look_now.set)
        with wakeups.receiving(self.outbox, wake):
            while True:
                await self._look_and_rest()

    async def _look_and_rest(self) -> None:
        self._look_now.clear()
        seconds = LOOK_SECONDS
        try:
            seconds = min(await self._dispatch(), seconds)
        except threads.DATABASE_TROUBLE as error:
            logger.warning("The outbox cannot be read: %s", type(error).__name__)
        except Exception:
            logger.exception("The outbox cannot be read.")
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._look_now.wait()

    async def _dispatch(self) -> float:
        """Start what is due and has room. Returns the seconds until more is due."""
        while len(self._sending) < self.at_once:
            busy = Counter(row.lane for row in self._sending.values())
            full = [lane for lane, count in busy.items() if count >= self.width(lane)]
            found = await threads.WRITERS.run(table.claim_next, self.outbox, full)
            if found is None or isinstance(found, float):
                return LOOK_SECONDS if found is None else found
            task = asyncio.create_task(self._attempt(found))
            self._sending[task] = found
            task.add_done_callback(self._on_attempted)
        return LOOK_SECONDS

    async def _attempt(self, row: Row) -> None:
        status, reason, wait_seconds = await self._outcome(row)
        if status in (Outgoing.Status.PENDING, Outgoing.Status.FAILED):
            logger.warning("Attempt %d of delivery %s failed: %s", row.attempts, row.id, reason)
        if status == Outgoing.Status.PENDING:
            await threads.WRITERS.run(table.retry_later, row, reason, wait_seconds)
        else:
            await threads.WRITERS.run(table.finish, row, status, reason)

    async def _outcome(self, row: Row) -> _Outcome:
        again = Outgoing.Status.PENDING
        try:
            async with asyncio.timeout(table.SEND_SECONDS):
                await self.send(row)
        except Unwanted as why:
            return _Outcome(Outgoing.Status.DROPPED, str(why))
        except Undelivered as error:
            status = Outgoing.Status.FAILED if error.final else again
            return _Outcome(status, error.reason, error.wait_seconds)
        except TimeoutError:
            return _Outcome(again, f"No answer in {table.SEND_SECONDS} s.")
        except Problem as problem:
            return _Outcome(again, problem.detail)
        except threads.DATABASE_TROUBLE:
            return _Outcome(again, "The database was not answering.")
        except Exception:
            logger.exception("Delivery %s met an error.", row.id)
            return _Outcome(again, "Signoff met an error, which is in the operator's log.")
        return _Outcome(Outgoing.Status.SENT)

    def _on_attempted(self, task: asyncio.Task[None]) -> None:
        row = self._sending.pop(task)
        if not task.cancelled() and (error := task.exception()):
            logger.warning("Delivery %s was not recorded, and will be repeated: %s", row.id, error)
        self._look_now.set()

    async def _keep_purging(self) -> None:
        while True:
            try:
                for rows in self.outdated():
                    while await threads.WRITERS.run(purge, rows):
                        pass
            except Exception as error:
                logger.warning("Old deliveries were not purged: %s", error)
            await asyncio.sleep(PURGE_SECONDS)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
