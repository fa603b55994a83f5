"""Celery tasks that may be lost, because the rows say the same a little later."""

import logging
import queue
import threading
from functools import cache

logger = logging.getLogger(__name__)


def send_hint(task: str, argument: str) -> None:
    try:
        _waiting(task).put_nowait(argument)
    except queue.Full:
        logger.warning("A wake-up was dropped: Redis is not keeping up.")


@cache
def _waiting(task: str) -> queue.Queue[str]:
    """Each task is sent from a thread of its own, so that no request waits for Redis."""
    waiting: queue.Queue[str] = queue.Queue(maxsize=1000)
    threading.Thread(target=_send, args=[task, waiting], name=task, daemon=True).start()
    return waiting


def _send(task: str, waiting: queue.Queue[str]) -> None:
    from signoff.celery import app  # The embedded shape never loads Celery.

    while True:
        argument = waiting.get()
        try:
            app.send_task(task, [argument])
        except Exception as error:
            logger.warning("A wake-up was dropped: %s", type(error).__name__)
