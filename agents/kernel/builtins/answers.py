"""An answer that must match a schema, from a model that has no schema mode of its own."""

from typing import Any

from agents.context import texts
from agents.json_schemas import Schema
from agents.kernel.builtins.base import KernelTool, Scope
from agents.tools.base import ToolError

FINAL_ANSWER = "final_answer"


def final_answer_tool(schema: Schema) -> KernelTool:
    def apply(scope: Scope, arguments: dict[str, Any]) -> str:
        if scope.frame.calls.filter(message=scope.call.message_id).count() > 1:
            raise ToolError(texts.NOT_ALONE)
        return "Recorded."

    return KernelTool(
        name=FINAL_ANSWER,
        description="Give your final answer. This ends your work.",
        schema=schema if is_object(schema) else _Wrapped(schema),
        apply=apply,
    )


def answer_in(arguments: dict[str, Any], schema: Schema) -> Any:
    return arguments if is_object(schema) else arguments["value"]


def is_object(schema: Schema) -> bool:
    """Providers take only an object at the top, for a tool's arguments and in schema mode."""
    return schema.source.get("type") == "object"


class _Wrapped(Schema):
    """Shown to the model as an object with one property, but checked by the caller's own schema."""

    def __init__(self, inner: Schema) -> None:
        value = {key: part for key, part in inner.source.items() if key != "$schema"}
        value = value if "$id" in value else _repointed(value)
        self.source = {"type": "object", "properties": {"value": value}, "required": ["value"]}
        self._inner = inner

    def faults(self, value: Any) -> str:
        if "value" not in value:
            return '"value" is a required property'
        return self._inner.faults(value["value"])


def _repointed(node: Any) -> Any:
    """Pointers start at the top of a schema, and the top has moved."""
    if isinstance(node, list):
        return [_repointed(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _repointed(value) for key, value in node.items()}
    reference = node.get("$ref")
    if isinstance(reference, str) and (reference == "#" or reference.startswith("#/")):
        moved["$ref"] = "#/properties/value" + reference[1:]
    return moved
