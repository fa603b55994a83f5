"""Runs the checks, side by side and each within a time limit."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from signoff.doctor import cluster, storage
from signoff.doctor.findings import Finding, Level, broken, note
from signoff.monitoring.tracebacks import describe
from signoff.monitoring.watches import in_background

Check = Callable[[], Iterable[Finding]]

SITE_SECONDS = 10
APP_SECONDS = 40  # A model has 30.


async def examine() -> AsyncIterator[Finding]:
    of_site: dict[str, Check] = {
        "data directory": storage.check_data_directory,
        "database": storage.check_database,
        "redis": cluster.check_cluster,
        "sandbox": import_string(settings.SANDBOX_CHECK),
    }
    levels = {}
    async for finding in _run(of_site, SITE_SECONDS):
        levels[finding.subject] = finding.level
        yield finding
    if levels.get("migrations") is Level.OK:
        async for finding in _run({"keys": storage.check_keys}, SITE_SECONDS):
            levels[finding.subject] = finding.level
            yield finding
    if levels.get("keys", Level.BROKEN) is Level.BROKEN:
        yield note("teams", "Not checked. Run this again once the database and keys are in order.")
        return
    of_apps = {name.rpartition("check_")[2]: import_string(name) for name in settings.DOCTOR_CHECKS}
    async for finding in _run(of_apps, APP_SECONDS):
        yield finding


async def _run(checks: dict[str, Check], seconds: float) -> AsyncIterator[Finding]:
    tasks = [asyncio.create_task(_bounded(name, check, seconds)) for name, check in checks.items()]
    for task in tasks:
        for finding in await task:
            yield finding


async def _bounded(subject: str, check: Check, seconds: float) -> list[Finding]:
    def run() -> list[Finding]:
        try:
            return list(check())
        finally:
            connection.close()

    try:
        return await asyncio.wait_for(asyncio.wrap_future(in_background(run)), seconds)
    except TimeoutError:
        return [broken(subject, f"No answer in {seconds} s. Check its server and the network.")]
    except Exception as error:
        return [broken(subject, f"The check failed ({describe(error)}). Mend that and try again.")]
