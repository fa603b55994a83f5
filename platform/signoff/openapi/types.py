"""The JSON Schemas of typed dictionaries and pydantic models."""

import ast
import inspect
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import Any, get_origin

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from signoff.api.hints import NAMED
from signoff.formats.durations import format_duration
from signoff.openapi.serializers import Schema

SCHEMAS = "#/components/schemas/"


def reference(name: str) -> Schema:
    return {"$ref": SCHEMAS + name}


def schemas_of(types: Sequence[Any]) -> tuple[list[Schema], dict[str, Schema]]:
    """One for each type, and by name those that they refer to."""
    schema = TypeAdapter(tuple[*types]).json_schema(  # type: ignore[valid-type]
        ref_template=SCHEMAS + "{model}", schema_generator=_Generator
    )
    defined = schema["$defs"]
    choices = {SCHEMAS + name: defined.pop(name) for name in [*defined] if "enum" in defined[name]}
    schema = _linked(schema, choices)
    return schema["prefixItems"], dict(sorted(schema["$defs"].items()))


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value

    def normalize_name(self, name: str) -> str:
        """``Page[TurnData]`` is ``TurnPage``."""
        words = re.findall(r"[^][]+", re.sub(r"Data\b|Entry(?=])", "", name))
        return super().normalize_name("".join(reversed(words)))

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        generated = super().default_schema(schema)
        if generated.get("type") == "string" and isinstance(generated.get("default"), int):
            generated["default"] = format_duration(generated["default"])  # It is held in seconds.
        return generated

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> Schema:
        generated = super().typed_dict_schema(schema)
        generated.pop("title", None)
        notes = _notes_on(schema["cls"])
        for name, field in generated["properties"].items():
            if name in notes:
                field["description"] = notes[name]
            if name == "at" or name.endswith("_at"):
                field.get("anyOf", [field])[0].setdefault("format", "date-time")
        return generated


def _notes_on(shape: Any) -> dict[str, str]:
    """The strings under its fields. Pydantic would miss those that are inherited."""
    shape = get_origin(shape) or shape
    notes: dict[str, str] = {}
    for base in getattr(shape, "__orig_bases__", ()):
        notes |= _notes_on(base)
    if module := hasattr(shape, "__total__") and inspect.getmodule(shape):
        for above, below in pairwise(_class_bodies(module).get(shape.__name__, [])):
            match above, below:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    notes[name] = inspect.cleandoc(text)
    return notes


@cache
def _class_bodies(module: ModuleType) -> dict[str, list[ast.stmt]]:
    statements = ast.parse(inspect.getsource(module)).body
    return {each.name: each.body for each in statements if isinstance(each, ast.ClassDef)}


def _linked(value: Any, choices: Schema) -> Any:
    """With a reference for each ``named`` hint, and each enumeration in its place."""
    if isinstance(value, list):
        return [_linked(item, choices) for item in value]
    if not isinstance(value, dict):
        return value
    note = {"description": value["description"]} if "description" in value else {}
    if NAMED in value:
        return reference(value[NAMED]) | note
    if value.get("$ref") in choices:
        return {"type": "string", "enum": choices[value["$ref"]]["enum"]} | note
    return {key: _linked(item, choices) for key, item in value.items()}
