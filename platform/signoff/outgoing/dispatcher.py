"""The service that empties an outbox. Any number of processes may run it on one table."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Generic

from django.db.models import QuerySet
from django.utils import timezone

from signoff import threads
from signoff.errors import Problem
from signoff.outgoing import table
from signoff.outgoing.table import Outgoing, Row

logger = logging.getLogger(__name__)

AT_ONCE = 12
# Makes up for a lost push. It is all that an idle dispatcher does.
LOOK_SECONDS = 5.0
PURGE_SECONDS = 3600
_GRACE_SECONDS = 2


class Undelivered(Exception):
    """``reason`` is shown and logged. With ``final``, another attempt would fare no better."""

    def __init__(self, reason: str, *, final: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.final = final


class Unwanted(Exception):
    """There is no longer cause to send it. The text says why."""


class Dispatcher(Generic[Row]):
    """Subclass it, and name the subclass in ``settings.SERVICES``."""

    outbox: type[Row]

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
        chores = self._hear_of_rows(), self._keep_dispatching(), self._keep_purging()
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

    async def _hear_of_rows(self) -> None:
        with table.ADDED.subscribe(table.EVERYONE) as subscription:
            while True:
                await subscription.take()
                self._look_now.set()

    async def _keep_dispatching(self) -> None:
        while True:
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
        while len(self._sending) < AT_ONCE:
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
        status, reason = await self._outcome(row)
        if status in (Outgoing.Status.PENDING, Outgoing.Status.FAILED):
            logger.warning("Attempt %d of delivery %s failed: %s", row.attempts, row.id, reason)
        if status == Outgoing.Status.PENDING:
            await threads.WRITERS.run(table.retry_later, row, reason)
        else:
            await threads.WRITERS.run(table.finish, row, status, reason)

    async def _outcome(self, row: Row) -> tuple[Outgoing.Status, str]:
        try:
            async with asyncio.timeout(table.SEND_SECONDS):
                await self.send(row)
        except Unwanted as why:
            return Outgoing.Status.DROPPED, str(why)
        except Undelivered as error:
            return Outgoing.Status.FAILED if error.final else Outgoing.Status.PENDING, error.reason
        except TimeoutError:
            return Outgoing.Status.PENDING, f"No answer in {table.SEND_SECONDS} s."
        except Problem as problem:
            return Outgoing.Status.PENDING, problem.detail
        except threads.DATABASE_TROUBLE:
            return Outgoing.Status.PENDING, "The database was not answering."
        except Exception:
            logger.exception("Delivery %s met an error.", row.id)
            return Outgoing.Status.PENDING, "Signoff met an error, which is in the operator's log."
        return Outgoing.Status.SENT, ""

    def _on_attempted(self, task: asyncio.Task[None]) -> None:
        row = self._sending.pop(task)
        if not task.cancelled() and (error := task.exception()):
            logger.warning("Delivery %s was not recorded, and will be repeated: %s", row.id, error)
        self._look_now.set()

    async def _keep_purging(self) -> None:
        while True:
            try:
                for rows in self.outdated():
                    while await threads.WRITERS.run(table.purge, rows):
                        pass
            except Exception as error:
                logger.warning("Old deliveries were not purged: %s", error)
            await asyncio.sleep(PURGE_SECONDS)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
