"""Telling whoever runs turns that a runner has work.

A wake-up may be lost or doubled. It only saves the wait for the sweeper.
"""

import logging
import queue
import threading
from collections.abc import Callable
from functools import cache
from uuid import UUID

from django.conf import settings

from agents.feeds import ALL_RUNNERS, RUNNERS

logger = logging.getLogger(__name__)

_receiver: Callable[[UUID], None] | None = None


def set_receiver(receiver: Callable[[UUID], None] | None) -> None:
    """``receiver`` is this process's kernel. It is called from any thread."""
    global _receiver
    _receiver = receiver


def receive(runner_id: UUID) -> None:
    if receiver := _receiver:
        receiver(runner_id)


def announce(runner_id: UUID, *, held: bool) -> None:
    if not settings.REDIS_URL:
        receive(runner_id)
    elif held:
        RUNNERS.publish(ALL_RUNNERS, {"runner": runner_id.hex})
    else:
        try:
            _outbox().put_nowait(runner_id)
        except queue.Full:
            logger.warning("A wake-up was dropped: Redis is not keeping up.")


@cache
def _outbox() -> queue.Queue[UUID]:
    """Celery sends from a thread of its own, so that no request waits for Redis."""
    outbox: queue.Queue[UUID] = queue.Queue(maxsize=1000)
    threading.Thread(target=_send, args=[outbox], name="wake-ups", daemon=True).start()
    return outbox


def _send(outbox: queue.Queue[UUID]) -> None:
    from signoff.celery import app  # The embedded shape never loads Celery.

    while True:
        runner_id = outbox.get()
        try:
            app.send_task("agents.wake", [runner_id.hex])
        except Exception as error:
            logger.warning("A wake-up was dropped: %s", type(error).__name__)
