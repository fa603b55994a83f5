"""Tools that change a text file. A preview and its call work the change out in the same way."""

import asyncio
from collections.abc import Callable
from typing import Any

from django.conf import settings
from pydantic import Field

from agents.checkpoints.keeping import write_kept
from agents.tools.base import (
    Arguments,
    Caller,
    Clearance,
    Output,
    Preview,
    ToolContext,
    ToolError,
    parse_arguments,
    tool,
)
from agents.tools.files import FilePath, failing_the_call, open_workspace, path_in
from agents.workspaces.places import Workspace, workspace_of
from agents.workspaces.replacing import replace
from agents.workspaces.revisions import Original
from agents.workspaces.volumes import Changed, Stamp
from signoff.errors import Problem

WROTE = "Wrote {size:,} bytes to {path}."
EDITED = "Edited {path}, which now has {size:,} bytes."
NOT_READABLE = "The team's rules do not let {path} be read freely, so it cannot be edited this way."
DOES_NOT_FIT = "\\ This edit does not fit the file, and will fail."


class WriteFile(Arguments):
    path: FilePath
    content: str


class Replacement(Arguments):
    old_text: str = Field(min_length=1, description="Exactly as it stands in the file.")
    new_text: str
    replace_all: bool = Field(False, description="Otherwise old_text must occur exactly once.")


class _InFile(Arguments):
    path: FilePath


class EditFile(Replacement, _InFile):
    more: list[Replacement] = Field([], max_length=20, description="Made next, in order.")


def _preview_write(caller: Caller, arguments: dict[str, Any]) -> Preview:
    parsed = parse_arguments(WriteFile, arguments)
    with failing_the_call():
        original = Original.at(workspace_of(caller.team_id, caller.user_id), parsed.path)
        return _preview(original, original.in_its_style(parsed.content))


def _preview_edit(caller: Caller, arguments: dict[str, Any]) -> Preview:
    """Whether ``old_text`` matches tells what the file holds, so the rules for reading apply."""
    parsed, clearance = parse_arguments(EditFile, arguments), _clearance(caller, arguments)
    with failing_the_call():
        original = Original.at(workspace_of(caller.team_id, caller.user_id), parsed.path)
        try:
            return _preview(original, _edited(original, parsed))
        except Problem:
            if clearance == Clearance.CLEAR:
                raise
            return Preview(DOES_NOT_FIT, original.basis)


# Neither is repeatable: a second run would undo whatever changed the file in between.
@tool(paths=path_in, preview=_preview_write)
async def write_file(context: ToolContext, arguments: WriteFile) -> Output:
    """Create or replace a text file in the user's workspace, with any folders that it needs."""
    content = arguments.content
    return await _revise(context, arguments.path, lambda old: old.in_its_style(content), WROTE)


@tool(paths=path_in, preview=_preview_edit, reveals=True)
async def edit_file(context: ToolContext, arguments: EditFile) -> Output:
    """Replace exact text in a file of the user's workspace. Put all your changes to one file in
    one call: an approved call fails if another has changed the file since."""
    if _clearance(context, {"path": arguments.path}) == Clearance.ASKS and not context.basis:
        raise ToolError(NOT_READABLE.format(path=arguments.path))
    return await _revise(context, arguments.path, lambda old: _edited(old, arguments), EDITED)


def _clearance(caller: Caller, arguments: dict[str, Any]) -> Clearance:
    (path,) = path_in(arguments)
    if (clearance := caller.clearance(path)) == Clearance.DENIED:
        raise ToolError(NOT_READABLE.format(path=path))
    return clearance


def _preview(original: Original, text: str) -> Preview:
    original.encode(text)  # Nobody is asked about a text that cannot be saved.
    return Preview(original.diff_to(text), original.basis)


def _edited(original: Original, arguments: EditFile) -> str:
    if original.fault:
        raise original.fault
    text, room = original.text, settings.LIMITS.result_bytes
    for number, edit in enumerate([arguments, *arguments.more], 1):
        try:
            text = replace(
                text, edit.old_text, edit.new_text, everywhere=edit.replace_all, room=room
            )
        except Problem as problem:
            which = f"Replacement {number}: " if arguments.more else ""
            raise Problem(problem.code, f"Nothing was changed. {which}{problem.detail}") from None
    return text


async def _revise(
    context: ToolContext, path: str, new_text: Callable[[Original], str], report: str
) -> Output:
    def revise(workspace: Workspace) -> tuple[bytes, Stamp]:
        original = Original.at(workspace, path)
        if context.basis not in ("", original.basis):
            raise Changed
        return original.encode(new_text(original)), original.stamp

    async with open_workspace(context) as workspace:
        data, stamp = await asyncio.to_thread(revise, workspace)
        notices = await write_kept(context, workspace, path, data, stamp)
    return Output(report.format(path=path, size=len(data)), notices=notices)
