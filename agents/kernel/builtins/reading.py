from uuid import UUID

from pydantic import Field

from agents.context.rendering import result_characters
from agents.kernel.builtins.base import Scope, kernel_tool
from agents.tools.base import Arguments, ToolError


class Passage(Arguments):
    id: str
    offset: int = Field(default=0, description="In characters.", ge=0)


@kernel_tool
def read_result(scope: Scope, arguments: Passage) -> str:
    """Read on in a result or message that was too long to show you whole."""
    text = _stored_text(scope, arguments.id)
    start = min(arguments.offset, len(text))
    # Well under the limit for a result, so that the passage is not abridged in its turn.
    sample = text[start : start + result_characters(text, scope.context_window)]
    end = start + max(int(result_characters(sample, scope.context_window) * 0.8) - 100, 100)
    if end >= len(text):
        return f"{text[start:]}\n[The end.]"
    return f"{text[start:end]}\n[{len(text) - end:,} characters follow, from offset {end}.]"


def _stored_text(scope: Scope, stored_as: str) -> str:
    try:
        row_id = UUID(stored_as)
    except ValueError:
        row_id = UUID(int=0)
    if call := scope.frame.calls.filter(id=row_id, rewound=False).first():
        return call.result
    if message := scope.frame.messages.filter(id=row_id, rewound=False).first():
        return message.text
    raise ToolError("There is no such result. Use the id that is given where text was left out.")
