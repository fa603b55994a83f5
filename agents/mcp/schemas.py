"""A server's schema as models and rules see it. The server checks a call against its own."""

import re
from typing import Any

from agents.json_schemas import Schema
from agents.mcp.naming import choose_names
from agents.providers.schemas import loosened

_ARGUMENT = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def usable_schema(source: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """The schema, and the server's name for each argument that had to be renamed.

    Raises ``ValueError`` for one beyond repair.
    """
    if not isinstance(source, dict | None) or (source or {}).get("type", "object") != "object":
        raise ValueError("it does not describe an object")
    schema = loosened(source or {})
    names = list(schema["properties"])
    given = choose_names("", names, {name: name for name in names if _ARGUMENT.fullmatch(name)})
    schema["properties"] = {given[name]: part for name, part in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [given[name] for name in schema["required"] if name in given]
    Schema(schema)
    return schema, {ours: theirs for theirs, ours in given.items() if ours != theirs}
