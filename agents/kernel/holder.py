"""One lease from claim to release: a loop for each frame that can go on."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.conf import settings

from agents.context.history import History
from agents.kernel.change import Change
from agents.kernel.endings import failed
from agents.kernel.frames import end_compaction, end_frame
from agents.kernel.lease import Lease, LeaseLost
from agents.kernel.loop import FrameLoop
from agents.kernel.recovery import claim, settle_interrupted
from agents.kernel.state import FrameState
from agents.kernel.steps import Phase
from agents.kernel.streaming import Streams
from agents.kernel.summariser import Summariser
from agents.kernel.survey import Outlook, survey
from agents.kernel.titling import write_title
from agents.kernel.wakeups import announce
from agents.models import Frame
from signoff.db import threads
from signoff.monitoring import logs

logger = logging.getLogger(__name__)

_CLAIM_TRIES = 5


@dataclass(frozen=True)
class _Run:
    """A frame's loop while it goes on."""

    frame: Frame  # As it was when the loop started.
    loop: FrameLoop
    task: asyncio.Task[None]

    def is_for(self, frame: Frame | None) -> bool:
        """False once the frame's turn has ended: its stream or tools are no longer wanted."""
        began = (self.frame.turn_id, self.frame.status)
        return frame is not None and (frame.turn_id, frame.status) == began


class Holder:
    def __init__(self, runner_id: UUID, process: str, streams: Streams) -> None:
        self.runner_id = runner_id
        self.owner_id: UUID | None = None
        self._streams = streams
        self.lease: Lease | None = None
        self.wakes_seen = 0
        # Whether an input was announced after the last look at the rows began.
        self.has_news = False
        self._name = f"{process}:{uuid4().hex[:12]}"
        self._nudged = asyncio.Event()
        self._runs: dict[UUID, _Run] = {}
        self._histories: dict[UUID, History] = {}
        self._summarisers: dict[UUID, Summariser] = {}
        self._titling: asyncio.Task[None] | None = None
        self._drain_until: float | None = None

    def wake(self) -> None:
        self.has_news = True
        self._nudged.set()
        for run in self._runs.values():
            run.loop.execution.interrupt()

    def drain(self, until: float) -> None:
        """Start nothing more. Tools that are running have until then, by the monotonic clock."""
        self._drain_until = until
        for run in self._runs.values():
            run.loop.state.draining = True
        self._nudged.set()

    async def run(self, *, skip_locked: bool) -> None:
        lease = self.lease = await self._claim(skip_locked)
        if lease is None:
            return
        logs.bind(session=lease.session_id)
        try:
            while self._drain_until is None:
                self._nudged.clear()
                self.has_news = False
                self._collect()
                outlook = await lease.commit(survey, lease, busy=self._is_busy)
                if outlook is None:
                    return
                await self._follow(lease, outlook)
            await self._hand_back(lease, self._drain_until)
        except LeaseLost:
            logger.warning("The lease on %s was lost.", self.runner_id)
        finally:
            await self._drop(list(self._runs))
            for summariser in self._summarisers.values():
                summariser.cancel()
            if self._titling:
                self._titling.cancel()
                await asyncio.gather(self._titling, return_exceptions=True)

    @property
    def _is_busy(self) -> bool:
        summarising = any(summariser.is_busy for summariser in self._summarisers.values())
        return bool(self._runs or self._titling) or summarising

    async def _claim(self, skip_locked: bool) -> Lease | None:
        for _ in range(_CLAIM_TRIES):
            valid_until = time.monotonic() + settings.LEASE_SECONDS
            with suppress(*threads.DATABASE_TROUBLE):
                runner = await threads.WRITERS.run(
                    claim, self.runner_id, self._name, skip_locked=skip_locked
                )
                if runner is None:
                    return None
                self.wakes_seen, self.owner_id = runner.wakes, runner.session.owner_id
                return Lease(runner, valid_until, self.wake)
        return None

    async def _follow(self, lease: Lease, outlook: Outlook) -> None:
        self.wakes_seen = outlook.wakes
        frames = outlook.frames
        await self._drop([id for id, run in self._runs.items() if not run.is_for(frames.get(id))])
        for frame_id in self._summarisers.keys() - frames.keys():
            self._summarisers.pop(frame_id).cancel()
        self._histories = {id: kept for id, kept in self._histories.items() if id in frames}
        for frame in frames.values():
            if frame.can_go_on and frame.id not in self._runs and self._drain_until is None:
                self._start(lease, frame)
        if outlook.wants_title and self._drain_until is None:
            self._titling = asyncio.create_task(write_title(lease))
            self._titling.add_done_callback(lambda _: self._nudged.set())
        with suppress(TimeoutError):
            async with asyncio.timeout(outlook.due_in_seconds):
                await self._nudged.wait()

    def _start(self, lease: Lease, frame: Frame) -> None:
        assert frame.turn_id is not None
        if frame.id not in self._summarisers:
            self._summarisers[frame.id] = Summariser(lease, self._nudged.set)
        state = FrameState(frame.id, frame.turn_id, self._histories.pop(frame.id, History()))
        loop = FrameLoop(lease, state, self._summarisers[frame.id], self._streams)
        task = asyncio.create_task(_run_guarded(lease, loop))
        task.add_done_callback(lambda _: self._nudged.set())
        self._runs[frame.id] = _Run(frame, loop, task)

    def _collect(self) -> None:
        if self._titling and self._titling.done():
            self._titling.result()
            self._titling = None
        for frame_id, run in list(self._runs.items()):
            if run.task.done():
                del self._runs[frame_id]
                run.task.result()
                if run.loop.phase is Phase.REST:
                    self._histories[frame_id] = run.loop.state.history

    async def _drop(self, frame_ids: list[UUID]) -> None:
        if tasks := [self._runs.pop(frame_id).task for frame_id in frame_ids]:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._nudged.set()

    async def _hand_back(self, lease: Lease, until: float) -> None:
        """A stream is dropped at once, since asking again is harmless. A tool is waited for."""
        while self._runs and (left := until - time.monotonic()) > 0:
            await self._drop([id for id, run in self._runs.items() if run.loop.is_streaming])
            if tasks := [run.task for run in self._runs.values()]:
                await asyncio.wait(tasks, timeout=min(left, 0.1))
            self._collect()
        await self._drop(list(self._runs))
        await lease.commit(_hand_back, lease)


async def _run_guarded(lease: Lease, loop: FrameLoop) -> None:
    logs.bind(session=lease.session_id, turn=loop.state.turn_id)
    try:
        await loop.run()
    except LeaseLost:
        raise
    except Exception:
        logger.exception("Frame %s failed.", loop.state.frame_id)
        await lease.commit(_fail, loop.state.frame_id, loop.state.turn_id)


def _fail(change: Change, frame_id: UUID, turn_id: UUID) -> None:
    frame = Frame.objects.get(id=frame_id)
    message = "Signoff ran into an error of its own. The server's log has the details."
    end_compaction(change, frame, {"status": "failed", "message": message})
    change.update(frame, compaction_requested=False)
    if frame.turn_id == turn_id and frame.status == Frame.Status.RUNNING:
        end_frame(change, frame, failed("internal_error", message, retryable=True))


def _hand_back(change: Change, lease: Lease) -> None:
    settle_interrupted(change, lease.runner_id)
    lease.release(change, change.now)
    change.after_commit(lambda: announce(lease.runner_id, held=False))
