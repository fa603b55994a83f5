"""One command's process, from its start to the end of everything that it started."""

import asyncio
import json
import os
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from django.conf import settings

from agents.shell.sandbox import ENVIRONMENT
from agents.workspaces.paths import MOUNT_POINT

# It says that it is ready and waits for a go-ahead. So nothing runs in a sandbox whose tie to
# this process is not yet in place, and a failed set-up is not taken for the command's own failure.
_LAUNCHER = """
ulimit -c 0 -d "$2" -f "$3" {limits} || exit
printf '\\0' && read -r || exit
{lifeline}
exec nice -n 10 bash -c -- "$1" </dev/null
"""
# Outside the sandbox, whose /proc is read-only.
_FIRST_TO_GO = 'echo 1000 2>/dev/null >/proc/self/oom_score_adj; exec "$@"'
# The kernel ends a sandbox with its parent. Without one, the end of the input has to tell.
_LIFELINE = "( { read -r; kill -KILL 0; } <&0 >/dev/null 2>&1 & )"
_CHUNK_BYTES = 65_536
# So that a limit which is measured is met first, and can be named.
_SPARE_PROCESSES = 16
_REAPING_SECONDS = 2


class NotStarted(Exception):
    pass


@dataclass(frozen=True)
class Place:
    home: Path
    # Bubblewrap and its arguments. Empty to run without.
    sandbox: Sequence[str]
    file_bytes: int


@dataclass
class Process:
    _child: asyncio.subprocess.Process
    _output: asyncio.StreamReader
    # The sandbox's /proc as it is seen from outside.
    proc: str = ""

    async def read(self) -> bytes:
        return await self._output.read(_CHUNK_BYTES)

    async def wait(self) -> int:
        status = await self._child.wait()
        return status if status >= 0 else 128 - status

    def kill(self) -> None:
        """The first process of a sandbox dies with bubblewrap, and all others with that one."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)


@asynccontextmanager
async def start(command: str, place: Place) -> AsyncIterator[Process]:
    """Raises ``NotStarted``. Nothing of the command outlives the block.

    Bubblewrap dies with the thread that started it. This one runs the loop, and so stays.
    """
    with ExitStack() as stack:
        # Not asyncio's own pipes, or waiting for the command would wait for whoever holds them.
        (stdin, go), (output, stdout), (info, info_end) = (_pipe(stack) for _ in range(3))
        reader = await _reader_of(output, stack)
        try:
            child = await asyncio.create_subprocess_exec(
                *_words(command, place, info_end.fileno()),
                stdin=stdin,
                stdout=stdout,
                stderr=stdout,
                pass_fds=[info_end.fileno()] if place.sandbox else [],
                # Bubblewrap's own environment can be read in the sandbox, so it is the clean one.
                env=ENVIRONMENT | {"HOME": MOUNT_POINT if place.sandbox else str(place.home)},
                cwd="/" if place.sandbox else place.home,
                start_new_session=True,
            )
        except OSError as error:
            raise NotStarted(error.strerror) from None
        process = Process(child, reader)
        try:
            for end in (stdin, stdout, info_end):
                end.close()
            await _until_ready(reader)
            process.proc = _proc_of(info) if place.sandbox else ""
            go.write(b"\n")
            yield process
        finally:
            process.kill()
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), _REAPING_SECONDS)


def _words(command: str, place: Place, info: int) -> list[str]:
    limits = settings.LIMITS
    if place.sandbox:
        before = [*place.sandbox, "--info-fd", str(info)]
        processes = limits.shell_processes + _SPARE_PROCESSES
        launcher = _LAUNCHER.format(limits=f"-u {processes}", lifeline="")
    else:  # There, a limit on processes would count all of the server's.
        before, launcher = [], _LAUNCHER.format(limits="", lifeline=_LIFELINE)
    kilobytes = (str(size // 1024) for size in (limits.shell_memory_bytes, place.file_bytes))
    return _bash(_FIRST_TO_GO, *before, *_bash(launcher, command, *kilobytes))


def _bash(script: str, *arguments: str) -> list[str]:
    return ["bash", "--norc", "-c", script, "bash", *arguments]


def _pipe(stack: ExitStack) -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return stack.enter_context(FileIO(reading, "r")), stack.enter_context(FileIO(writing, "w"))


async def _reader_of(pipe: FileIO, stack: ExitStack) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), pipe
    )
    stack.callback(transport.close)
    return reader


async def _until_ready(reader: asyncio.StreamReader) -> None:
    try:
        await reader.readuntil(b"\0")
    except asyncio.IncompleteReadError as error:
        cause = error.partial.decode(errors="replace").strip()
        raise NotStarted(cause.replace(str(settings.DATA_DIR), "…")) from None


def _proc_of(info: FileIO) -> str:
    """Bubblewrap wrote this before it let the launcher start."""
    proc = f"/proc/{json.loads(info.read(_CHUNK_BYTES))['child-pid']}/root/proc"
    if not os.access(proc, os.R_OK):
        raise NotStarted("Its processes cannot be seen, so their limits could not be kept.")
    return proc
