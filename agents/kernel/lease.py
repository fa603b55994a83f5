"""The right to run a runner's frames, and the fence that every write of its holder passes."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Concatenate, ParamSpec, TypeVar

from django.conf import settings
from django.db.models.functions import Now

from agents.kernel import faults
from agents.kernel.change import Change, open_change
from agents.models import Runner
from agents.sql import SessionGone
from signoff.db import threads
from signoff.db.rows import run

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# How long results are kept in memory for a database that is away. The fence decides afterwards.
PATIENCE_SECONDS = 300


class LeaseLost(Exception):
    pass


def expiry(now: datetime) -> datetime:
    return now + timedelta(seconds=settings.LEASE_SECONDS)


class Lease:
    def __init__(self, runner: Runner, valid_until: float, nudge: Callable[[], None]) -> None:
        self.runner_id = runner.id
        self.session_id = runner.session_id
        self.number = runner.lease
        self.holder = runner.holder
        # By this process's monotonic clock, and never later than the expiry in the database.
        self.valid_until = valid_until
        self._nudge = nudge

    async def commit(
        self, step: Callable[Concatenate[Change, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run ``step`` as one fenced transaction, again and again while the database is away."""
        patience_ends, pause, is_retry = time.monotonic() + PATIENCE_SECONDS, 0.01, False
        while True:
            try:
                result, more_to_do = await threads.WRITERS.run(
                    self._transact, step.__name__, lambda c: step(c, *args, **kwargs), is_retry
                )
            except SessionGone:
                raise LeaseLost from None
            except threads.DATABASE_TROUBLE as error:
                logger.warning("A transaction failed and is tried again: %s", type(error).__name__)
                if time.monotonic() > patience_ends:
                    raise LeaseLost from error
                await asyncio.sleep(pause)
                pause, is_retry = min(pause * 2, 1), True
            else:
                if more_to_do or is_retry:
                    self._nudge()
                return result

    async def read(self, query: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a query outside any transaction. It waits for the database as a commit does."""
        patience_ends = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return await threads.read(query, *args, **kwargs)
            except threads.DATABASE_TROUBLE as error:
                if time.monotonic() > patience_ends:
                    raise LeaseLost from error
                await asyncio.sleep(0.25)

    async def confirm(self) -> None:
        """Just before a tool starts: a process that was paused past its lease must not go on."""
        while (now := time.monotonic()) >= self.valid_until:
            await self.commit(self.extend)
            self.valid_until = now + settings.LEASE_SECONDS

    def extend(self, change: Change) -> None:
        change.update(Runner(id=self.runner_id), lease_expires_at=expiry(change.now))

    def release(self, change: Change, due_at: datetime | None) -> None:
        """Inputs take the same lock as this change, so none can slip in between."""
        row = Runner(id=self.runner_id)
        change.update(row, lease=self.number + 1, holder="", lease_expires_at=None, due_at=due_at)

    def _transact(self, name: str, step: Callable[[Change], T], is_retry: bool) -> tuple[T, bool]:
        with open_change(self.session_id, name.lstrip("_"), runner_id=self.runner_id) as change:
            self._check_fence(change)
            change.is_retry = is_retry
            result = step(change)
            more_to_do = self.runner_id in change.woken
            change.woken.discard(self.runner_id)
        return result, more_to_do

    def _check_fence(self, change: Change) -> None:
        if change.locked.lease != self.number:
            raise LeaseLost


def renew(leases: Sequence[Lease]) -> None:
    """The heartbeat. A locked row is left for the next beat, so this waits for nobody."""
    valid_until = time.monotonic() + settings.LEASE_SECONDS
    # No two claims have the same holder, so the pairs need not be matched.
    ids, holders = [lease.runner_id for lease in leases], [lease.holder for lease in leases]
    mine = Runner.objects.filter(id__in=ids, holder__in=holders)
    with faults.atomic("renew"):
        held = mine.select_for_update(no_key=True, skip_locked=True)
        renewed = set(held.values_list("id", flat=True))
        Runner.objects.filter(id__in=renewed).update(
            lease_expires_at=Now() + timedelta(seconds=settings.LEASE_SECONDS)
        )
    for lease in leases:
        if lease.runner_id in renewed:
            lease.valid_until = valid_until


def read_wakes(process: str) -> dict[str, int]:
    """The wake counter of each lease that the process holds, by its holder."""
    sql = (
        "SELECT holder, wakes FROM agents_runner"
        " WHERE lease_expires_at IS NOT NULL AND SUBSTR(holder, 1, %s) = %s"
    )
    return dict(run((sql, [len(process) + 1, f"{process}:"])))
