"""The kernel of one process: its holders, their heartbeat, and the sweeper."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from uuid import UUID

from django.conf import settings

from agents.events.pushes import ALL_RUNNERS, RUNNERS
from agents.kernel import wakeups
from agents.kernel.admission import admit, due_runners, open_places
from agents.kernel.holder import Holder
from agents.kernel.holds import HoldWatch
from agents.kernel.lease import read_wakes, renew
from agents.kernel.streaming import Streams
from signoff.db import threads
from signoff.process.chores import every

logger = logging.getLogger(__name__)

CHECK_SECONDS = 0.25
SWEEP_SECONDS = 1.0
BETWEEN_SWEEPS_SECONDS = 0.05
BEATS_PER_LEASE = 4
# After the grace period for tools, the time to hand the leases back.
_HAND_BACK_SECONDS = 5


class KernelService:
    def __init__(self) -> None:
        self._process = f"{socket.gethostname()[:64]}:{os.getpid()}"
        self._holders: dict[UUID, tuple[Holder, asyncio.Task[None]]] = {}
        self._chores: list[asyncio.Task[None]] = []
        self._streams = Streams()
        self._sweep_now = asyncio.Event()
        # Whether runners are waiting for a place. The sweeper alone then gives places out.
        self._backlog = False
        self._stopping = False

    async def start(self) -> None:
        loop = asyncio.get_running_loop()
        wakeups.set_receiver(partial(_call_on, loop, self.wake))
        chores = [
            every(BETWEEN_SWEEPS_SECONDS, self._sweep),
            every(settings.LEASE_SECONDS / BEATS_PER_LEASE, self._renew_leases),
            every(CHECK_SECONDS, self._check_for_input),
            every(CHECK_SECONDS, self._streams.keep_pushing),
            every(CHECK_SECONDS, self._streams.keep_saving),
            every(SWEEP_SECONDS, partial(threads.WRITERS.run, HoldWatch().wake_outdated)),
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

    def wake(self, runner_id: UUID) -> None:
        """A full process takes no more. The runner stays due, for whichever has room first."""
        if runner_id in self._holders:
            self._holders[runner_id][0].wake()
        elif self._backlog or len(self._holders) >= open_places():
            self._backlog = True
            self._sweep_now.set()
        else:
            self._hold(runner_id, None)

    def _hold(self, runner_id: UUID, owner_id: UUID | None) -> None:
        """The sweeper knows the owner, and does not wait for a session that is locked."""
        if not self._stopping and runner_id not in self._holders:
            holder = Holder(runner_id, self._process, self._streams)
            holder.owner_id = owner_id
            task = asyncio.create_task(holder.run(skip_locked=owner_id is not None))
            task.add_done_callback(partial(self._on_released, holder))
            self._holders[runner_id] = holder, task

    def _on_released(self, holder: Holder, task: asyncio.Task[None]) -> None:
        del self._holders[holder.runner_id]
        if not task.cancelled() and (error := task.exception()):
            logger.error("The runner %s failed.", holder.runner_id, exc_info=error)
        elif holder.has_news:  # The input came just after the release, or during a failed claim.
            self.wake(holder.runner_id)
        elif self._backlog and holder.lease:
            self._sweep_now.set()

    async def _sweep(self) -> None:
        self._sweep_now.clear()
        room = settings.WORKER_CAPACITY - len(self._holders)
        if room > 0 and not self._stopping:
            due = await threads.KEEPER.run(due_runners, list(self._holders), room + 1)
            admitted = admit(due, [holder.owner_id for holder, _ in self._holders.values()])
            for runner_id, owner_id in admitted:
                self._hold(runner_id, owner_id)
            self._backlog = len(admitted) < len(due)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(SWEEP_SECONDS, settings.LEASE_SECONDS)):
                await self._sweep_now.wait()

    async def _renew_leases(self) -> None:
        if leases := [holder.lease for holder, _ in self._holders.values() if holder.lease]:
            await threads.KEEPER.run(renew, leases)

    async def _check_for_input(self) -> None:
        """Make up for lost pushes. A holder whose lease is gone finds that out as it looks."""
        held = [(holder, holder.lease) for holder, _ in self._holders.values() if holder.lease]
        if held:
            wakes = await threads.KEEPER.run(read_wakes, self._process)
            for holder, lease in held:
                if wakes.get(lease.holder, holder.wakes_seen + 1) > holder.wakes_seen:
                    holder.wake()

    async def _hear_of_input(self) -> None:
        with RUNNERS.subscribe(ALL_RUNNERS) as subscription:
            while True:
                for push in await subscription.take():
                    if (runner_id := UUID(push["runner"])) in self._holders:
                        self.wake(runner_id)


def _call_on(loop: asyncio.AbstractEventLoop, wake: Callable[[UUID], None], id: UUID) -> None:
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(wake, id)
