"""A worker process: the services on the main thread's event loop, and Celery beside it.

Celery can wait for Redis for many seconds at a time, so stopping does not depend on it.
"""

import asyncio
from collections.abc import Callable
from functools import partial

from celery.worker import state

from signoff.celery import app
from signoff.monitoring.logs import capture_stray_errors
from signoff.monitoring.probes import ANY_WORKER
from signoff.monitoring.watches import in_background
from signoff.monitoring.worker_port import open_port
from signoff.process import stopping
from signoff.process.services import start_services, stop_services

# A task only hands work to the event loop, so a few threads serve any number of sessions.
TASK_THREADS = 4


def work(on_ready: Callable[[], None]) -> None:
    """Run until SIGTERM or SIGINT."""
    capture_stray_errors()
    asyncio.run(_work(on_ready))


async def _work(on_ready: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    asked_to_stop: asyncio.Future[int | None] = loop.create_future()
    stopping.on_signal(loop, partial(asked_to_stop.set_result, None))
    async with open_port() as own_queues:
        await start_services(run_turns=True)
        consuming = asyncio.wrap_future(in_background(partial(_consume, own_queues, on_ready)))
        await asyncio.wait([asked_to_stop, consuming], return_when=asyncio.FIRST_COMPLETED)
        state.should_stop = 0  # type: ignore[assignment]
        await stop_services()
    if not asked_to_stop.done():
        raise SystemExit(consuming.result() or 1)


def _consume(own_queues: list[str], on_ready: Callable[[], None]) -> int | None:
    """Return Celery's exit status."""
    app.set_default()
    controller = app.WorkController(
        queues=[app.conf.task_default_queue, ANY_WORKER, *own_queues],
        pool_cls="threads",
        concurrency=TASK_THREADS,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=lambda _: on_ready(),
    )
    controller.start()
    return controller.exitcode
