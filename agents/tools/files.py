"""Tools that read, list and search the workspace of the turn's actor."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from io import StringIO
from typing import Annotated, Any, TextIO

from django.conf import settings
from pydantic import Field

from agents.attachments.keeping import keep_image
from agents.documents import DocumentError, is_document, read_document
from agents.tools.base import Arguments, Caller, Clearance, Output, ToolContext, ToolError, tool
from agents.workspaces.encodings import Encoding
from agents.workspaces.excerpts import excerpt
from agents.workspaces.paths import resolve
from agents.workspaces.patterns import compile_glob, compile_pattern
from agents.workspaces.places import Workspace, workspace_of
from agents.workspaces.surveying import Survey
from signoff.db import threads
from signoff.errors import Problem

IMAGE_FOLLOWS = "{path} is an image."
# Of a result's characters, for the lines that say what is missing from it.
_NOTE_CHARACTERS = 600

FilePath = Annotated[str, Field(description="Relative to the workspace.", max_length=4096)]
Start = Annotated[str, Field(description="A folder or a file. By default, all.", max_length=4096)]
Glob = Annotated[str, Field(description="Such as *.csv or src/**/*.{js,ts}", max_length=200)]


class ReadFile(Arguments):
    path: FilePath
    offset: int = Field(1, ge=0, description="The first line, counted from 1.")
    limit: int | None = Field(None, ge=1, description="How many lines.")
    column: int = Field(1, ge=1, description="Where to start within a very long line.")


class ListFiles(Arguments):
    path: Start = ""
    glob: Glob = ""
    recursive: bool = Field(False, description="Look in subfolders too. A glob always does.")
    offset: int = Field(1, ge=0, description="The first entry, counted from 1.")


class SearchFiles(Arguments):
    pattern: str = Field(min_length=1, max_length=1000, description="RE2, matched in each line.")
    path: Start = ""
    glob: Glob = ""
    literal: bool = Field(False, description="The pattern is plain text.")
    ignore_case: bool = False


@contextmanager
def failing_the_call() -> Iterator[None]:
    try:
        yield
    except (Problem, DocumentError) as error:
        raise ToolError(str(error)) from None


@asynccontextmanager
async def open_workspace(caller: Caller) -> AsyncIterator[Workspace]:
    """What the workspace refuses within the block fails the call."""
    with failing_the_call():
        yield await threads.read(workspace_of, caller.team_id, caller.user_id)


def path_in(arguments: dict[str, Any]) -> list[str]:
    with failing_the_call():
        if path := resolve(arguments["path"]):
            return [path]
    raise ToolError("The path must name a file.")


def _start_in(arguments: dict[str, Any]) -> list[str]:
    """A rule's pattern that ends in a slash only matches a path that does."""
    with failing_the_call():
        path = resolve(arguments.get("path", ""))
    return [path, f"{path}/"] if path else []


@tool(repeatable=True, parallel=True, harmless=True, read_only=True, paths=path_in)
async def read_file(context: ToolContext, arguments: ReadFile) -> str | Output:
    """Read a file in the user's workspace: text, PDF, Word, Excel or an image. A long one comes
    in parts. The team's folders are under shared/."""
    path, limit = arguments.path, settings.LIMITS.upload_bytes
    async with open_workspace(context) as workspace:
        kind = await asyncio.to_thread(_kind_of, workspace, path)
        if kind == "text":
            return await asyncio.to_thread(_read_text, workspace, arguments)
        data = await asyncio.to_thread(workspace.read, path, limit)
        if kind == "document":
            text = await read_document(data, path)
            return await asyncio.to_thread(_excerpt, StringIO(text, newline=None), arguments)
    image = await keep_image(context, data, resolve(path).rpartition("/")[2], resolve(path))
    notices = [image["notice"]] if image["notice"] else []
    return Output(IMAGE_FOLLOWS.format(path=path), attachments=[image], notices=notices)


@tool(repeatable=True, parallel=True, harmless=True, read_only=True, paths=_start_in, reveals=True)
async def list_files(context: ToolContext, arguments: ListFiles) -> str:
    """List a folder of the user's workspace, or find files by name. The team's folders are under
    shared/."""
    recursive, offset = arguments.recursive or bool(arguments.glob), max(arguments.offset, 1)

    def may_see(path: str) -> bool:
        return context.clearance(path) != Clearance.DENIED

    def run(workspace: Workspace) -> str:
        survey = Survey(workspace, may_see, compile_glob(arguments.glob), _room())
        return survey.listing(arguments.path, recursive=recursive, offset=offset)

    async with open_workspace(context) as workspace:
        return await asyncio.to_thread(run, workspace)


@tool(repeatable=True, parallel=True, harmless=True, read_only=True, paths=_start_in, reveals=True)
async def search_files(context: ToolContext, arguments: SearchFiles) -> str:
    """Find lines in the text files of the user's workspace. Each result is path:line: text."""

    def may_see(path: str) -> bool:
        return context.clearance(path) == Clearance.CLEAR

    def run(workspace: Workspace) -> str:
        pattern = compile_pattern(
            arguments.pattern, literal=arguments.literal, ignore_case=arguments.ignore_case
        )
        survey = Survey(workspace, may_see, compile_glob(arguments.glob), _room())
        return survey.matches(arguments.path, pattern)

    async with open_workspace(context) as workspace:
        return await asyncio.to_thread(run, workspace)


def _kind_of(workspace: Workspace, path: str) -> str:
    from agents.attachments.pictures import is_image  # Pillow is slow to load.

    with workspace.open(path) as file:
        start = file.read(8192)
    return "document" if is_document(path, start) else "image" if is_image(start, path) else "text"


def _read_text(workspace: Workspace, arguments: ReadFile) -> str:
    path = arguments.path
    with workspace.open(path) as file, Encoding.of(file, path).reader(file) as text:
        return _excerpt(text, arguments)


def _excerpt(text: TextIO, arguments: ReadFile) -> str:
    offset = max(arguments.offset, 1)
    return excerpt(
        text, offset=offset, column=arguments.column, limit=arguments.limit, room=_room()
    )


def _room() -> int:
    return max(settings.LIMITS.result_characters - _NOTE_CHARACTERS, _NOTE_CHARACTERS)
