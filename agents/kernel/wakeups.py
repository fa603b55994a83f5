"""Telling whoever runs turns that a runner has work.

A wake-up may be lost or doubled. It only saves the wait for the sweeper.
"""

from collections.abc import Callable
from uuid import UUID

from django.conf import settings

from agents.events.pushes import ALL_RUNNERS, RUNNERS
from signoff.process.hints import send_hint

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
        send_hint("agents.wake", runner_id.hex)
