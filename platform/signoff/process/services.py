"""What runs on a process's event loop for as long as it serves."""

import asyncio
import resource
from contextlib import suppress
from typing import Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from signoff import push
from signoff.db import threads
from signoff.network import outbound
from signoff.process.loading import loading


class Service(Protocol):
    """``settings.SERVICES`` names these. They run in every process that runs turns."""

    async def start(self) -> None: ...

    async def stop(self) -> None: ...


_OPEN_FILES = 65_536
_running: list[Service] = []


async def start_services(run_turns: bool) -> None:
    _allow_more_sockets()
    push.start()
    if run_turns:
        for name in settings.SERVICES:
            with loading():
                service = import_string(name)()
            await service.start()
            _running.append(service)


async def stop_services() -> None:
    while _running:
        await _running.pop().stop()
    await push.stop()
    await outbound.close_clients()
    await asyncio.to_thread(threads.close_pools)


def _allow_more_sockets() -> None:
    """Many systems start a process with room for 1,024 open files, and let it ask for more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
