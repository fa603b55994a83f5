from typing import Literal

from pydantic import Field

from agents.kernel.builtins.base import Scope, kernel_tool
from agents.models import EventType
from agents.tools.base import Arguments, ToolError
from signoff.text import dump_json

# Both are in every prompt, where compaction cannot make them smaller.
MAX_CHARACTERS = 16_000
CHARACTERS_PER_WINDOW_TOKEN = 0.4


class Todo(Arguments):
    content: str = Field(min_length=1, max_length=500)
    status: Literal["pending", "in_progress", "completed", "cancelled"]


class Todos(Arguments):
    todos: list[Todo] = Field(max_length=100)


class Note(Arguments):
    key: str = Field(min_length=1, max_length=100)
    value: str = Field(description="An empty value removes the note.")


@kernel_tool
def write_todos(scope: Scope, arguments: Todos) -> str:
    """Replace your whole list of todos. The user sees it as you work."""
    todos = [todo.model_dump() for todo in arguments.todos]
    _check_size(scope, todos, scope.frame.todos)
    scope.change.update(scope.frame, todos=todos)
    scope.change.report(EventType.TODOS_UPDATED, scope.frame, {"todos": todos})
    return "Saved."


@kernel_tool
def update_scratchpad(scope: Scope, arguments: Note) -> str:
    """Set a note on the scratchpad, which every agent and task of this session sees."""
    session = scope.change.session
    notes = session.scratchpad | {arguments.key: arguments.value}
    notes = {key: value for key, value in notes.items() if value}
    _check_size(scope, notes, session.scratchpad)
    scope.change.update(session, scratchpad=notes)
    scope.change.report(EventType.SCRATCHPAD_UPDATED, scope.frame, arguments.model_dump())
    return "Saved."


def _check_size(scope: Scope, new: object, old: object) -> None:
    limit = min(MAX_CHARACTERS, int(scope.context_window * CHARACTERS_PER_WINDOW_TOKEN))
    if len(dump_json(new)) > max(limit, len(dump_json(old))):
        raise ToolError(f"Not saved: together these may take {limit:,} characters. Shorten them.")
