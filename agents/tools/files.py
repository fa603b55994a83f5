"""Tools for the workspace of the turn's actor."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from django.conf import settings
from pydantic import Field

from agents.tools.base import Arguments, Caller, ToolContext, ToolError, tool
from agents.workspaces.paths import resolve
from agents.workspaces.places import Workspace, workspace_of
from signoff import threads
from signoff.errors import Problem
from signoff.text import decode_text

FilePath = Annotated[str, Field(description="Relative to the workspace.", max_length=1024)]


class ReadFile(Arguments):
    path: FilePath


class WriteFile(Arguments):
    path: FilePath
    content: str


def _path_in(arguments: dict[str, Any]) -> list[str]:
    try:
        return [resolve(arguments["path"])]
    except Problem as error:
        raise ToolError(str(error)) from None


@tool(repeatable=True, parallel=True, harmless=True, read_only=True, paths=_path_in)
async def read_file(context: ToolContext, arguments: ReadFile) -> str:
    """Read a text file in the user's workspace."""
    async with open_workspace(context) as workspace:
        data = await asyncio.to_thread(workspace.read, arguments.path, settings.LIMITS.result_bytes)
    text = decode_text(data)
    if "\x00" in text:
        raise ToolError(f"{arguments.path} is not a text file.")
    return text


# Not repeatable: a second write would undo whatever changed the file in between.
@tool(repeatable=False, parallel=False, paths=_path_in)
async def write_file(context: ToolContext, arguments: WriteFile) -> str:
    """Create or replace a text file in the user's workspace."""
    data = arguments.content.encode()
    async with open_workspace(context) as workspace:
        await asyncio.to_thread(workspace.write, arguments.path, data)
    return f"Wrote {len(data):,} bytes to {arguments.path}."


@asynccontextmanager
async def open_workspace(caller: Caller) -> AsyncIterator[Workspace]:
    """What the workspace refuses within the block fails the call."""
    try:
        yield await threads.read(workspace_of, caller.team_id, caller.user_id)
    except Problem as problem:
        raise ToolError(problem.detail) from None
