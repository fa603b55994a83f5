"""A worker's ``/healthz``, ``/readyz`` and ``/metrics``, answered by the loop that runs turns."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from django.conf import settings

from signoff.errors import Problem, Unavailable
from signoff.monitoring import metrics
from signoff.monitoring.health import worker_readiness
from signoff.monitoring.tracebacks import describe
from signoff.web.problems import problem_response


@asynccontextmanager
async def open_port() -> AsyncIterator[list[str]]:
    """Listen at ``WORKER_ADDRESS``, if it is set. Yield the queues that its probes are sent to."""
    if settings.WORKER_ADDRESS is None:
        yield []
        return
    host, port = settings.WORKER_ADDRESS
    queue = f"signoff.probes.{socket.gethostname()}.{host}.{port}"
    application = web.Application()
    application.router.add_get("/healthz", _healthz)
    application.router.add_get("/readyz", partial(_readyz, queue))
    application.router.add_get("/metrics", _metrics)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, host, port)
        yield [queue]
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise Unavailable(
            "cannot_listen",
            f"Cannot listen on {host}, port {port} ({describe(error)}). "
            "Give each worker a SIGNOFF_WORKER_ADDRESS of its own.",
        ) from None


async def _healthz(request: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})


async def _readyz(queue: str, request: web.Request) -> web.Response:
    readiness = await worker_readiness(queue)
    return web.json_response(readiness.body, status=readiness.http_status)


async def _metrics(request: web.Request) -> web.Response:
    try:
        text = await metrics.scrape(request.headers.get("Authorization", ""), site_gauges=False)
    except Problem as problem:
        refusal = problem_response(problem)
        return web.Response(body=refusal.content, status=problem.status, headers=refusal.headers)
    return web.Response(body=text, headers={"Content-Type": metrics.CONTENT_TYPE})
