"""The limits that the kernel does not keep for a command as a whole, kept by measuring.

Its resource limits hold for one process or one file each, and the one on processes not for root.
"""

import asyncio
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.conf import settings

from agents.shell import texts
from agents.workspaces.descent import open_folder
from agents.workspaces.places import Workspace
from agents.workspaces.quota import measure
from agents.workspaces.volumes import Volume
from signoff.text import file_size

PROCESSES_SECONDS = 0.1
DISK_SECONDS = 0.5
# The pause after a measurement is at least so many times as long as that took.
_IDLE_FACTOR = 5
_FIGURE = re.compile(rb"^(\w+):\s+(\d+)", re.MULTILINE)

Ceilings = dict[Volume, int]


def ceilings_of(workspace: Workspace) -> Ceilings:
    """Blocks. A home that is full already is let be while it does not grow, so it can be tidied."""
    with_room = (m for m in workspace.mounts if m.writable and workspace.room_bytes(m.title))
    ceilings: Ceilings = {volume: volume.limit_bytes for volume in (workspace.own, *with_room)}
    if not workspace.room_bytes():
        ceilings[workspace.own] = _size_of(workspace.own, sys.maxsize) + 1
    return ceilings


async def watch_disk(ceilings: Ceilings) -> str:
    """Return once a folder is full, with a sentence that says so."""
    return await _watch(partial(_overfull, ceilings), DISK_SECONDS)


async def watch_processes(proc: str) -> str:
    """Likewise, for the processes in the sandbox's own ``proc``."""
    return await _watch(partial(_overloaded, proc), PROCESSES_SECONDS)


async def _watch(check: Callable[[], str], seconds: float) -> str:
    excess, took = "", 0.0
    while not excess:
        await asyncio.sleep(max(seconds, took * _IDLE_FACTOR))
        excess, took = await asyncio.to_thread(_timed, check)
    return excess


def _timed(check: Callable[[], str]) -> tuple[str, float]:
    """By CPU time, or a command could put off its next check by keeping the machine busy."""
    started = time.thread_time()
    return check(), time.thread_time() - started


def _overfull(ceilings: Ceilings) -> str:
    for volume, ceiling in ceilings.items():
        if _size_of(volume, ceiling) >= ceiling:
            limit, advice = file_size(volume.limit_bytes), volume.way_to_room()
            return texts.FULL.format(title=volume.title, limit=limit, advice=advice)
    return ""


def _size_of(volume: Volume, up_to: int) -> int:
    with suppress(OSError), open_folder(volume.path, ()) as folder:
        return measure(folder, up_to)
    return up_to


def _overloaded(proc: str) -> str:
    limits, resident, threads = settings.LIMITS, {}, 0
    try:
        processes = [f"{proc}/{name}" for name in os.listdir(proc) if name.isdecimal()]
    except (FileNotFoundError, ProcessLookupError):  # It has just ended.
        return ""
    for process in processes:
        status = _figures(f"{process}/status")
        resident[process] = status.get(b"RssAnon", 0) + status.get(b"RssShmem", 0)
        threads += status.get(b"Threads", 0)
        if max(threads, len(processes)) > limits.shell_processes:
            return texts.TOO_MANY_PROCESSES.format(limit=limits.shell_processes)
    most = limits.shell_memory_bytes // 1024
    # Forked processes share pages. Telling whose they are is slow, so it is the second test.
    if sum(resident.values()) > most and sum(_share(*each) for each in resident.items()) > most:
        return texts.TOO_MUCH_MEMORY.format(limit=file_size(limits.shell_memory_bytes))
    return ""


def _share(process: str, resident: int) -> int:
    shares = _figures(f"{process}/smaps_rollup")
    return shares.get(b"Pss_Anon", resident) + shares.get(b"Pss_Shmem", 0)


def _figures(path: str) -> dict[bytes, int]:
    with suppress(OSError), open(path, "rb") as file:
        return {name: int(figure) for name, figure in _FIGURE.findall(file.read())}
    return {}
