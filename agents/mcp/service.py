"""Lists the servers that are due, so that admins see tools and changes without a turn."""

import asyncio
import logging
from contextlib import suppress

from agents.mcp import catalogue
from agents.mcp.pool import close_pool, pool
from signoff.db import threads

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 3.0


class McpService:
    async def start(self) -> None:
        self._checks: set[asyncio.Task[str]] = set()
        self._sweeper = asyncio.create_task(self._keep_sweeping())

    async def stop(self) -> None:
        tasks = [self._sweeper, *self._checks]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await close_pool()

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            try:
                with suppress(*threads.DATABASE_TROUBLE):  # The kernel reports that.
                    await self._sweep()
            except Exception:
                logger.exception("The sweep of MCP servers failed.")

    async def _sweep(self) -> None:
        await pool().tidy()
        for link in await threads.WRITERS.run(catalogue.claim_due):
            check = asyncio.create_task(pool().check(link, None))
            self._checks.add(check)
            check.add_done_callback(self._checks.discard)
