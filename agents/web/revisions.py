"""How a call that writes or edits a file reads, from its arguments alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from agents.models import Call
from agents.tools.base import ToolError, parse_arguments
from agents.tools.editing import EditFile, WriteFile, edit_file, write_file
from agents.workspaces.diffs import unified_diff

LISTED_LINES = 60
LISTED_CHARACTERS = 4000
# As in a unified diff: + or -, a space for context, @ for a gap, and a backslash for a remark.
Line = tuple[str, str]
_CUT = ("\\", "This is only the start.")


@dataclass(frozen=True, slots=True)
class Revision:
    path: str
    lines: list[Line]


def revision_of(call: Call) -> Revision | None:
    """None for another tool, or for arguments that do not fit this one."""
    try:
        if call.tool == write_file.name:
            write = parse_arguments(WriteFile, call.arguments)
            return Revision(write.path, _listed(_written(write.content)))
        if call.tool == edit_file.name:
            edit = parse_arguments(EditFile, call.arguments)
            return Revision(edit.path, _listed(_edited(edit)))
    except ToolError:
        pass
    return None


def _written(content: str) -> Iterator[Line]:
    lines = content[: LISTED_CHARACTERS + 1].removesuffix("\n").split("\n")
    yield from (("+", line) for line in lines)
    if len(content) > LISTED_CHARACTERS:
        yield _CUT


def _edited(edit: EditFile) -> Iterator[Line]:
    for one in (edit, *edit.more):
        old, new = (text.removesuffix("\n") + "\n" for text in (one.old_text, one.new_text))
        diff = unified_diff(old, new if one.new_text else "")
        yield from ((line[:1], line[1:]) for line in diff.split("\n") if line)
        if one.replace_all:
            yield "\\", "Wherever it occurs."


def _listed(lines: Iterator[Line]) -> list[Line]:
    listed, room = [], LISTED_CHARACTERS
    for mark, text in islice(lines, LISTED_LINES):
        listed.append((mark, text[:room]))
        if (room := room - len(text)) < 0:
            return [*listed, _CUT]
    return [*listed, _CUT] if next(lines, None) else listed
