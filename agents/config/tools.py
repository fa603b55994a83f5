"""The ``tools`` section of the team file, and the globs by which other sections name tools."""

import fnmatch
from collections.abc import Collection
from typing import Any

from pydantic import Field, field_validator

from agents.config import layouts
from agents.json_schemas import Schema
from agents.mcp.catalogue import listed_names
from agents.mcp.naming import SEPARATOR, may_mean
from agents.models import HttpTool
from agents.models.history import CALLER_PREFIX
from agents.toolbox import BUILT_IN_NAMES, RESERVED_NAMES
from agents.tools.base import TOOL_NAME
from signoff.accounts.models import Team
from signoff.teamfile.destinations import (
    PRIVATE_HINT,
    PRIVATE_TITLE,
    SECRET_HINT,
    VARIABLE_HINT,
    Destinations,
)
from signoff.teamfile.faults import Faulty, Path, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.specs import Entry, Secret
from signoff.teamfile.values import Address, Duration, JsonObject, Name, Text, Variable

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


class ToolEntry(Entry):
    name: Name = Field(description="Letters, digits, dashes and underscores.")
    description: Text = Field("", description="Tells the model what the tool is for.")
    url: Address = Field(title="Address", description="The response's body is the result.")
    allow_private: bool | None = Field(None, title=PRIVATE_TITLE, description=PRIVATE_HINT)
    bearer_token: Secret = Field(None, description=SECRET_HINT)
    bearer_token_env: Variable = Field(
        "", title="Variable with the token", description=VARIABLE_HINT
    )
    parameters: JsonObject = Field(
        {"type": "object", "properties": {}}, description="A JSON Schema of the arguments."
    )
    repeatable: bool = Field(
        False,
        title="Safe to repeat",
        description="After a crash, a call may run again with the same Idempotency-Key.",
    )
    parallel: bool = Field(False, title="May run beside other calls")
    read_only: bool = Field(
        False,
        title="Changes nothing",
        description="It may run under the read-only profile, and its calls get no receipt.",
    )
    untrusted: bool = Field(
        False,
        title="Returns untrusted content",
        description="Such as mail or web pages. Rules can be stricter once a session has read it.",
    )
    timeout: Duration = Field(120, title="Longest call")

    @field_validator("name")
    @classmethod
    def _callable_by_a_model(cls, name: str) -> str:
        if not TOOL_NAME.fullmatch(name):
            raise ValueError(
                f"A model could not call {quoted(name)}. Use only the letters A to Z, digits, "
                "dashes and underscores, and start with a letter."
            )
        if name in RESERVED_NAMES:
            raise ValueError(f"{quoted(name)} is the name of a built-in tool. Choose another.")
        if name.startswith(CALLER_PREFIX):
            raise ValueError(f"Only tools that callers run start with {CALLER_PREFIX}.")
        return name

    @field_validator("parameters")
    @classmethod
    def _an_object_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        if not schema:
            return {"type": "object", "properties": {}}
        if "type" not in schema and "properties" in schema:
            schema = {"type": "object"} | schema
        if schema.get("type") != "object":
            reason = 'Must be a JSON Schema with "type: object" and the arguments in "properties".'
            raise Faulty(reason, path=("type",) if "type" in schema else ())
        _check_types(schema)
        try:
            Schema(schema)
        except ValueError as error:
            raise Faulty(f"This is not a valid JSON Schema: {error}.") from None
        return schema


class Tools(Destinations[ToolEntry, HttpTool]):
    key = "tools"
    noun = "tool"
    built_in = BUILT_IN_NAMES
    layout = layouts.TOOLS
    spec = ToolEntry
    table = HttpTool
    address = "url"
    secret = "bearer_token"

    def discovered(self, team: Team) -> set[str]:
        return listed_names(team.id)


def require_tool(name: str, scope: Scope) -> None:
    """A server's tools come and go, so for one of those it is the server that must exist."""
    server, servers = name.partition(SEPARATOR)[0], scope["mcp_servers"]
    is_a_servers = SEPARATOR in name and (server in servers.names or server in servers.pruned)
    if is_a_servers and name not in scope["tools"].rows:
        scope.require("mcp_servers", server)
    else:
        scope.require("tools", name)


def may_match_a_tool(pattern: str, scope: Scope) -> bool:
    """A server whose tools are not all known gets the benefit of the doubt."""
    known, servers = scope["tools"].names, scope["mcp_servers"]
    return matches_any(pattern, known) or any(
        row.per_user or not matches_any(f"{name}{SEPARATOR}*", known)
        for name, row in servers.rows.items()
        if may_mean(pattern, name)
    )


def may_match_a_call(pattern: str, scope: Scope) -> bool:
    """For rules and pauses, which also bind the tools that callers have yet to declare."""
    return pattern.startswith(CALLER_PREFIX) or may_match_a_tool(pattern, scope)


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def matches_any(pattern: str, names: Collection[str]) -> bool:
    return bool(fnmatch.filter(names, pattern)) if is_glob(pattern) else pattern in names


def _check_types(schema: Any, path: Path = ()) -> None:
    """The commonest slip in a schema, and one that the metaschema explains badly."""
    if not isinstance(schema, dict):
        return
    if isinstance(kinds := schema.get("type"), list):
        schema["type"] = ["null" if kind is None else kind for kind in kinds]  # YAML's null.
    for kind in kinds if isinstance(kinds, list) else [kinds]:
        if isinstance(kind, str) and kind not in _TYPES:
            reason = f"{quoted(kind)} is not one of: {', '.join(_TYPES)}."
            raise Faulty(reason, kind, _TYPES, (*path, "type"))
    _check_types(schema.get("items"), (*path, "items"))
    for keyword in ("properties", "$defs"):
        if isinstance(members := schema.get(keyword), dict):
            for name, member in members.items():
                _check_types(member, (*path, keyword, name))
