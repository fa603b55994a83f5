"""The ``shell`` tool, as each agent has it."""

import asyncio
import io
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from pydantic import Field

from agents.json_schemas import Schema
from agents.shell import texts
from agents.shell.process import NotStarted, Place
from agents.shell.running import Ending, run_command
from agents.shell.sandbox import sandbox_fault, sandbox_for
from agents.shell.watching import Ceilings, ceilings_of
from agents.skills.copies import folders_for
from agents.tools.base import (
    Arguments,
    Background,
    Caller,
    OutsideTool,
    Preview,
    ToolContext,
    ToolError,
    parse_arguments,
    schema_of,
)
from agents.tools.files import open_workspace
from agents.workspaces.paths import SHARED
from agents.workspaces.places import Workspace
from signoff.db import threads
from signoff.errors import Problem
from signoff.text import shorten

# At four bytes each, they still fit one argument of a process.
COMMAND_CHARACTERS = 30_000
_TITLE_CHARACTERS = 80
# For the set-up and the end, beyond the command's own time.
_SPARE_SECONDS = 120

# This process's commands, by user.
_running = Counter[UUID]()


class Shell(Arguments):
    command: str = Field(min_length=1, max_length=COMMAND_CHARACTERS)
    timeout_seconds: int | None = Field(None, ge=1, description="It is stopped after this long.")
    background: bool = Field(
        False, description="Go on at once. The result is sent when the command ends."
    )
    monitor: bool = Field(
        False, description="As background, and new lines of output are sent as they come."
    )

    @property
    def is_task(self) -> bool:
        return self.background or self.monitor


def shell_for(*, network: bool) -> OutsideTool:
    """Blocks, to see whether there is a sandbox. That changes the description and nothing else."""
    if not settings.SHELL_SANDBOX:
        target, where = "no sandbox", texts.UNCONFINED
    else:
        target = "sandbox with network" if network else "sandbox"
        where = texts.IN_SANDBOX.format(network=texts.NETWORK[network])
    fault = sandbox_fault()
    return replace(
        shell,
        description=texts.OFF.format(cause=fault) if fault else f"{shell.description} {where}",
        run=partial(_run, network=network),
        preview=partial(_check, target),
        target=target,
        always_asks=not settings.SHELL_SANDBOX,
        untrusted=network or not settings.SHELL_SANDBOX,
    )


async def _run(context: ToolContext, given: dict[str, Any], *, network: bool = False) -> str:
    arguments, printed = parse_arguments(Shell, given), io.StringIO()

    def show(text: str) -> None:
        printed.write(text)
        context.live.show(text)

    seconds = _seconds_for(arguments)
    with _slot(context.user_id):
        async with open_workspace(context) as workspace:
            folders = await threads.read(folders_for, context.team_id, context.user_id)
            place, ceilings = await asyncio.to_thread(_prepare, workspace, folders, network)
        if not place.file_bytes:
            advice = await asyncio.to_thread(workspace.own.way_to_room)
            show(texts.ONLY_DELETING.format(advice=advice))
        try:
            ending = await run_command(arguments.command, place, ceilings, seconds, show)
        except NotStarted as error:
            raise ToolError(texts.NOT_STARTED.format(cause=error)) from None
        finally:
            with suppress(Problem):
                await asyncio.to_thread(workspace.forget_usage)
    return _result(ending, printed.getvalue())


def _prepare(
    workspace: Workspace, folders: Mapping[str, Path], network: bool
) -> tuple[Place, Ceilings]:
    _require_sandbox()
    if settings.SHELL_SANDBOX and (workspace.home / SHARED).is_symlink():
        raise ToolError(texts.NOT_STARTED.format(cause=f"{SHARED} is a link."))
    sandbox = sandbox_for(workspace, folders, network=network) if settings.SHELL_SANDBOX else []
    ceilings = ceilings_of(workspace)
    file_bytes = max(volume.limit_bytes for volume in ceilings) if workspace.room_bytes() else 0
    return Place(workspace.home, sandbox, file_bytes), ceilings


def _result(ending: Ending, printed: str) -> str:
    """How it ended comes first, where no output can pose as it."""
    if ending.status is None:
        headline = texts.STOPPED.format(cause=ending.cause)
    else:
        headline = texts.EXITED.format(status=ending.status)
    result = f"{headline}\n\n{printed}" if printed else headline
    if ending.status != 0:
        raise ToolError(result)
    return result


def _seconds_for(arguments: Shell) -> int:
    limits, asked = settings.LIMITS, arguments.timeout_seconds
    if arguments.is_task:
        most = usual = limits.shell_background_seconds
        refusal = texts.TOO_LONG.format(limit=most, mode="background")
    else:
        most, usual = limits.shell_foreground_seconds, limits.shell_seconds
        refusal = texts.TOO_LONG.format(limit=most, mode="foreground") + texts.TRY_BACKGROUND
    if asked and asked > most:
        raise ToolError(refusal)
    return asked or min(usual, most)


@contextmanager
def _slot(user_id: UUID) -> Iterator[None]:
    limit = settings.LIMITS.shell_commands_at_once
    if _running[user_id] >= limit:
        raise ToolError(texts.TOO_MANY_COMMANDS.format(limit=limit))
    _running[user_id] += 1
    try:
        yield
    finally:
        _running[user_id] -= 1


def _require_sandbox() -> None:
    if fault := sandbox_fault():
        raise ToolError(texts.OFF.format(cause=fault))


def _check(target: str, caller: Caller, given: dict[str, Any]) -> Preview:
    """Nobody is asked about a command that could not run. Its card says where it would."""
    _require_sandbox()
    _seconds_for(parse_arguments(Shell, given))
    return Preview(diff="", basis=target)


def _as_task(given: dict[str, Any]) -> Background | None:
    if not (given.get("background") or given.get("monitor")):
        return None
    title = shorten(" ".join(given["command"].split()), _TITLE_CHARACTERS)
    return Background(title, monitored=bool(given.get("monitor")))


shell = OutsideTool(
    name="shell",
    description=texts.DESCRIPTION,
    schema=Schema(schema_of(Shell)),
    run=_run,
    always_asks=not settings.SHELL_SANDBOX,
    command=lambda given: str(given.get("command", "")),
    background=_as_task,
    timeout_seconds=_SPARE_SECONDS
    + max(settings.LIMITS.shell_foreground_seconds, settings.LIMITS.shell_background_seconds),
)
