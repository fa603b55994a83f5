"""Asking something that may never answer, such as a database behind a dead network."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


def in_background(function: Callable[[], T]) -> Future[T]:
    """On a thread of its own, which neither takes one from a pool nor holds up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="watch", daemon=True).start()
    return future


class Watch(Generic[T]):
    """However often it is read, it asks once at a time and at most once a second.

    A reader waits for ``wait_seconds`` at most. After that the last answer stands, until the
    question has been open for ``silent_seconds``. From then on the answer is ``silent``.
    """

    def __init__(
        self, ask: Callable[[], T], *, silent: T, wait_seconds: float, silent_seconds: float
    ) -> None:
        self._ask = ask
        self._silent = self._last = silent
        self._wait_seconds, self._silent_seconds = wait_seconds, silent_seconds
        self._asked_at = -math.inf
        self._question: Future[T] | None = None

    async def read(self) -> T:
        if self._question is None or (self._question.done() and self._age >= 1):
            self._asked_at, self._question = time.monotonic(), in_background(self._remember)
        question = self._question
        if not question.done() and self._age < self._wait_seconds:
            await asyncio.wait(
                [asyncio.wrap_future(question)], timeout=self._wait_seconds - self._age
            )
        if question.done():
            return question.result()
        return self._last if self._age < self._silent_seconds else self._silent

    @property
    def _age(self) -> float:
        return time.monotonic() - self._asked_at

    def _remember(self) -> T:
        self._last = self._ask()
        return self._last
