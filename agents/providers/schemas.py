"""Making a tool's schema one that providers and our validator take. Every repair loosens it."""

from typing import Any

from agents.json_schemas import Schema

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_ONE = ("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else")
_BRANCHES = ("allOf", "anyOf", "oneOf")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NOT_AT_THE_TOP = (*_BRANCHES, "$ref", "enum", "const", "not")


def loosened(schema: dict[str, Any]) -> dict[str, Any]:
    return _flatten(_repair(schema))


def _repair(schema: Any) -> Any:
    """Bring it to JSON Schema 2020-12, without what that dialect cannot read."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {}
    mended = {key: value for key, value in schema.items() if _is_readable(key, value)}
    for key, value in mended.items():
        if key in _ONE:
            mended[key] = _repair(value)
        elif key in (*_BRANCHES, "prefixItems"):
            mended[key] = [_repair(part) for part in value]
        elif key in _BY_NAME:
            mended[key] = {name: _repair(part) for name, part in value.items()}
    if "array" in _as_list(mended.get("type")):
        mended.setdefault("items", {})  # OpenAI refuses an array without.
    return mended


def _is_readable(key: str, value: Any) -> bool:
    match key:
        case "$schema" | "$id":
            return False
        case "$ref":
            return isinstance(value, str) and value.startswith("#")
        case "type":
            return all(kind in _TYPES for kind in _as_list(value))
        case "required":
            return isinstance(value, list) and all(isinstance(name, str) for name in value)
        case "allOf" | "anyOf" | "oneOf" | "prefixItems":
            return isinstance(value, list) and bool(value)
        case "exclusiveMinimum" | "exclusiveMaximum":
            return type(value) in (int, float)
        case "title" | "description":
            return isinstance(value, str)
        case "pattern":
            return _is_pattern(value)
    if value is None:  # Some languages write every keyword that they know of.
        return key in ("const", "default")
    return key not in _BY_NAME or isinstance(value, dict)


def _flatten(schema: dict[str, Any]) -> dict[str, Any]:
    """Providers want a plain object at the top, so it is given the properties of its branches."""
    flat = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    properties, required = dict(schema.get("properties", {})), list(schema.get("required", []))
    branches = [(key, part) for key in _BRANCHES for part in schema.get(key, [])]
    if "$ref" in schema:
        branches.append(("allOf", {"$ref": schema["$ref"]}))
    options: dict[str, list[Any]] = {}
    for key, branch in branches:
        part = _follow(branch, schema)
        for name, option in part.get("properties", {}).items():
            options.setdefault(name, []).append(option)
        required += part.get("required", []) if key == "allOf" else []
    for name, found in options.items():
        properties.setdefault(name, found[0] if len(found) == 1 else {"anyOf": found})
    if required:
        flat["required"] = list(dict.fromkeys(required))
    return flat | {"type": "object", "properties": properties}


def _follow(part: Any, root: dict[str, Any]) -> dict[str, Any]:
    match part.get("$ref", "").split("/") if isinstance(part, dict) else None:
        case ["#", "$defs" | "definitions" as where, name]:
            part = root.get(where, {}).get(name)
    return part if isinstance(part, dict) else {}


def _is_pattern(value: Any) -> bool:
    try:
        Schema({"pattern": value})
    except ValueError:
        return False
    return True


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
