"""A worker process: the services on an event loop in one thread, and Celery in the main one."""

import asyncio
import signal
import threading
from collections.abc import Callable
from typing import Any

from celery.worker import state

from signoff.celery import app
from signoff.services import start_services, stop_services

# A task only hands work to the event loop, so a few threads serve any number of sessions.
TASK_THREADS = 4
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def work(on_ready: Callable[[], None]) -> None:
    """Run until SIGTERM or SIGINT."""
    for number in STOP_SIGNALS:
        signal.signal(number, _ask_to_stop)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="services", daemon=True)
    thread.start()
    asyncio.run_coroutine_threadsafe(start_services(run_turns=True), loop).result()
    try:
        _consume(on_ready)
    finally:
        asyncio.run_coroutine_threadsafe(stop_services(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


def _consume(on_ready: Callable[[], None]) -> None:
    app.set_default()
    controller = app.WorkController(
        pool_cls="threads",
        concurrency=TASK_THREADS,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=lambda _: on_ready(),
    )
    controller.start()
    if controller.exitcode:
        raise SystemExit(controller.exitcode)


def _ask_to_stop(*_: Any) -> None:
    # Celery looks at this between polls, and while it waits for Redis.
    state.should_stop = 0  # type: ignore[assignment]
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
