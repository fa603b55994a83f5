"""Running a command until it exits or meets a limit."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from agents.shell import texts
from agents.shell.output import PlainText
from agents.shell.process import Place, Process, start
from agents.shell.watching import Ceilings, watch_disk, watch_processes
from signoff.text import file_size

# Without a sandbox, a process that left its group can hold the output open for ever.
_LAST_OUTPUT_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Ending:
    # None if it was stopped, and then ``cause`` says why.
    status: int | None
    cause: str = ""


async def run_command(
    command: str, place: Place, ceilings: Ceilings, seconds: int, show: Callable[[str], None]
) -> Ending:
    """Raises ``NotStarted``."""
    async with start(command, place) as process:
        exiting = asyncio.create_task(process.wait())
        flooded: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        copying = asyncio.create_task(_copy(process, show, flooded))
        timer = asyncio.sleep(seconds, texts.TIMED_OUT.format(seconds=seconds))
        watches = [timer, watch_disk(ceilings)]
        watches += [watch_processes(process.proc)] if process.proc else []
        limits: list[asyncio.Future[str]] = [flooded, *map(asyncio.create_task, watches)]
        ends: list[asyncio.Future[Any]] = [exiting, *limits]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            status = exiting.result() if exiting.done() else None
            cause = next((limit.result() for limit in limits if limit.done()), "")
            process.kill()
            with suppress(TimeoutError):
                await asyncio.wait_for(copying, _LAST_OUTPUT_SECONDS)
            if flooded.done():
                return Ending(None, flooded.result())
            return Ending(status, cause)
        finally:
            copying.cancel()
            for task in ends:
                task.cancel()


async def _copy(
    process: Process, show: Callable[[str], None], flooded: asyncio.Future[str]
) -> None:
    plain, room = PlainText(), settings.LIMITS.result_bytes
    while data := await process.read():
        if room > 0:
            show(plain.feed(data[:room]))
        room -= len(data)
        if room < 0 and not flooded.done():
            limit = file_size(settings.LIMITS.result_bytes)
            flooded.set_result(texts.TOO_MUCH_OUTPUT.format(limit=limit))
    show(plain.feed(b""))
