"""Running a package's function where it can hold up nothing else.

A thread cannot be stopped. So each hook has a few of its own, and they are daemons: one that hangs
takes none from another hook, and does not keep its process from exiting.
"""

import asyncio
import inspect
import logging
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from django.db import connections

from approvals.hooks.replies import HookFailed

logger = logging.getLogger(__name__)

THREADS = 16


class _Outcome(NamedTuple):
    value: object = None
    failure: str = ""


class Threads:
    def __init__(self) -> None:
        self._free = asyncio.Semaphore(THREADS)
        # Runs that are past their deadline, and still hold a thread.
        self._overdue: set[asyncio.Future[_Outcome]] = set()

    async def run(
        self, name: str, function: Callable[[Any], object], given: object, seconds: float
    ) -> object:
        """The function gets a copy of ``given``. Raises ``HookFailed``."""
        if len(self._overdue) >= THREADS:
            logger.error("The hook %s hangs on all its threads. Restart this process.", name)
            raise HookFailed(f"It hangs on all {THREADS} of its threads.")
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        try:
            async with asyncio.timeout_at(deadline):
                await self._free.acquire()
                run: asyncio.Future[_Outcome] = loop.create_future()
                watch = loop.call_at(deadline, self._overdue.add, run)

                def finish(outcome: _Outcome) -> None:
                    watch.cancel()
                    self._overdue.discard(run)
                    self._free.release()
                    run.set_result(outcome)

                def work() -> None:
                    outcome = _call(name, function, given, seconds)
                    with suppress(RuntimeError):  # The loop has closed meanwhile.
                        loop.call_soon_threadsafe(finish, outcome)

                try:
                    threading.Thread(target=work, name=f"hook {name}", daemon=True).start()
                except RuntimeError:
                    finish(_Outcome(failure="The process could start no thread for it."))
                value, failure = await asyncio.shield(run)
        except TimeoutError:
            failure = _no_answer(seconds)
        if failure:
            raise HookFailed(failure)
        return value


def _call(name: str, function: Callable[[Any], object], given: object, seconds: float) -> _Outcome:
    try:
        value = function(deepcopy(given))
        if inspect.isawaitable(value):
            return asyncio.run(_within(seconds, value))
        return _Outcome(value)
    except BaseException as error:
        logger.exception("The hook %s raised an error.", name)
        return _Outcome(failure=f"It raised {type(error).__name__}.")
    finally:
        connections.close_all()


async def _within(seconds: float, answer: Awaitable[object]) -> _Outcome:
    """A coroutine has a loop of its own, in case it blocks, and is cancelled at its deadline."""
    task = asyncio.ensure_future(answer)
    await asyncio.wait([task], timeout=seconds)
    return _Outcome(task.result()) if task.done() else _Outcome(failure=_no_answer(seconds))


def _no_answer(seconds: float) -> str:
    return f"No answer in {seconds:g} s."
