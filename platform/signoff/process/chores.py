"""Work that comes round again and again, in every process that runs turns."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from django.conf import settings
from django.utils.module_loading import import_string

from signoff.db import threads

logger = logging.getLogger(__name__)

_AFTER_FAILURE_SECONDS = 0.25


class Chores:
    """Calls each function of ``settings.CHORES`` at start, and then that many seconds apart.

    A chore goes by the rows alone, is safe in several processes at once, and does a bounded
    batch. If it returns true there is more to do, and it is called again at once.
    """

    async def start(self) -> None:
        self._tasks = [
            asyncio.create_task(every(seconds, partial(_work_off, import_string(name))))
            for name, seconds in settings.CHORES.items()
        ]

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    """Until it is cancelled, whatever fails."""
    while True:
        try:
            await chore()
        except threads.DATABASE_TROUBLE as error:
            logger.warning("The database is not answering: %s", type(error).__name__)
            await asyncio.sleep(_AFTER_FAILURE_SECONDS)
        except Exception:
            logger.exception("A chore failed.")
            await asyncio.sleep(_AFTER_FAILURE_SECONDS)
        await asyncio.sleep(seconds)


async def _work_off(chore: Callable[[], bool | None]) -> None:
    while await threads.WRITERS.run(chore):
        pass
