"""The kernel of one process: its holders, their heartbeat, and the sweeper."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now

from agents.feeds import ALL_RUNNERS, RUNNERS
from agents.kernel import wakeups
from agents.kernel.holder import Holder
from agents.kernel.lease import read_wakes, renew
from agents.models import Runner
from signoff import threads

logger = logging.getLogger(__name__)

CHECK_SECONDS = 0.25
SWEEP_SECONDS = 1.0
BEATS_PER_LEASE = 4
# After the grace period for tools, the time to hand the leases back.
_HAND_BACK_SECONDS = 5


class KernelService:
    def __init__(self) -> None:
        self._process = f"{socket.gethostname()[:64]}:{os.getpid()}"
        self._holders: dict[UUID, tuple[Holder, asyncio.Task[None]]] = {}
        self._chores: list[asyncio.Task[None]] = []
        self._stopping = False

    async def start(self) -> None:
        loop = asyncio.get_running_loop()
        wakeups.set_receiver(partial(_call_on, loop, self.wake))
        chores = [
            _every(min(SWEEP_SECONDS, settings.LEASE_SECONDS), self._sweep),
            _every(settings.LEASE_SECONDS / BEATS_PER_LEASE, self._renew_leases),
            _every(CHECK_SECONDS, self._check_for_input),
            self._hear_of_input(),
        ]
        self._chores = [loop.create_task(chore) for chore in chores]

    async def stop(self) -> None:
        """Take no more work, let running tools finish, and hand the leases back."""
        self._stopping = True
        logger.info("Stopping, with %d sessions and tasks at work.", len(self._holders))
        until = time.monotonic() + settings.DRAIN_SECONDS
        for holder, _ in self._holders.values():
            holder.drain(until)
        if tasks := [task for _, task in self._holders.values()]:
            await asyncio.wait(tasks, timeout=settings.DRAIN_SECONDS + _HAND_BACK_SECONDS)
        await self.abandon()

    async def abandon(self) -> None:
        """Drop everything and write nothing, as a crash would."""
        self._stopping = True
        wakeups.set_receiver(None)
        tasks = [*self._chores, *(task for _, task in self._holders.values())]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def wake(self, runner_id: UUID, *, skip_locked: bool = False) -> None:
        """A full process takes no more. The runner stays due, for whichever has room first."""
        if runner_id in self._holders:
            self._holders[runner_id][0].wake()
        elif self._room > 0:
            holder = Holder(runner_id, self._process)
            task = asyncio.create_task(holder.run(skip_locked=skip_locked))
            task.add_done_callback(partial(self._on_released, holder))
            self._holders[runner_id] = holder, task

    @property
    def _room(self) -> int:
        return 0 if self._stopping else settings.WORKER_CAPACITY - len(self._holders)

    def _on_released(self, holder: Holder, task: asyncio.Task[None]) -> None:
        del self._holders[holder.runner_id]
        if not task.cancelled() and (error := task.exception()):
            logger.error("The runner %s failed.", holder.runner_id, exc_info=error)
        elif holder.has_news:  # The input came just after the release, or during a failed claim.
            self.wake(holder.runner_id)

    async def _sweep(self) -> None:
        if self._room > 0:
            for runner_id in await threads.KEEPER.run(_due, list(self._holders), self._room):
                self.wake(runner_id, skip_locked=True)

    async def _renew_leases(self) -> None:
        if leases := [holder.lease for holder, _ in self._holders.values() if holder.lease]:
            await threads.KEEPER.run(renew, leases)

    async def _check_for_input(self) -> None:
        """Make up for lost pushes. A holder whose lease is gone finds that out as it looks."""
        held = [(holder, holder.lease) for holder, _ in self._holders.values() if holder.lease]
        if held:
            wakes = await threads.KEEPER.run(read_wakes, [lease for _, lease in held])
            for holder, _ in held:
                if wakes.get(holder.runner_id, holder.wakes_seen + 1) > holder.wakes_seen:
                    holder.wake()

    async def _hear_of_input(self) -> None:
        with RUNNERS.subscribe(ALL_RUNNERS) as subscription:
            while True:
                for push in await subscription.take():
                    if (runner_id := UUID(push["runner"])) in self._holders:
                        self.wake(runner_id)


def _due(held: list[UUID], limit: int) -> list[UUID]:
    due = (
        Runner.objects.filter(Q(holder="", due_at__lte=Now()) | Q(lease_expires_at__lt=Now()))
        .exclude(id__in=held)
        .order_by("due_at")
    )
    return list(due.values_list("id", flat=True)[:limit])


def _call_on(loop: asyncio.AbstractEventLoop, wake: Callable[[UUID], None], id: UUID) -> None:
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(wake, id)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except threads.DATABASE_TROUBLE as error:
            logger.warning("The database is not answering: %s", type(error).__name__)
        except Exception:
            logger.exception("A chore of the kernel failed.")
        await asyncio.sleep(seconds)
