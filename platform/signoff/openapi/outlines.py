"""The document's schemas as the reference shows them: a type in words, and a list of fields."""

import json
from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from signoff.openapi.document import document
from signoff.openapi.serializers import Schema
from signoff.openapi.types import SCHEMAS


@dataclass(frozen=True)
class Field:
    name: str
    type: SafeString
    required: bool
    description: str
    choices: list[str]
    default: str | None


def fields_of(schema: Schema, prefix: str = "") -> list[Field]:
    """The required come first. Those of a nameless object follow the field that holds it."""
    schema, fields = resolve(schema), []
    required = schema.get("required", ())
    parts = sorted(schema.get("properties", {}).items(), key=lambda pair: pair[0] not in required)
    for name, part in parts:
        fields.append(as_field(prefix + name, part, name in required))
        if "properties" in (inner := part.get("items", part)):
            fields += fields_of(inner, f"{prefix}{name}{'' if inner is part else '[]'}.")
    return fields


def as_field(name: str, schema: Schema, required: bool) -> Field:
    plain, default = schema.get("anyOf", [schema])[0], schema.get("default")
    choices = plain.get("items", plain).get("enum", [plain["const"]] if "const" in plain else [])
    return Field(
        name=name,
        type=type_of(schema),
        required=required,
        description=unwrap(schema.get("description") or schema.get("title", "")),
        choices=[choice for choice in choices if choice],
        default=json.dumps(default).strip('"') if default else None,
    )


def type_of(schema: Schema) -> SafeString:
    if name := name_of(schema):
        is_event = name == "Event"
        page = reverse("reference_events") if is_event else reverse("reference_object", args=[name])
        return format_html('<a href="{}">{}</a>', page, name)
    if isinstance(type := schema.get("type", "any"), list):
        return type_of({"anyOf": [schema | {"type": each} for each in type]})
    if options := schema.get("anyOf"):
        return format_html(" or ".join("{}" for _ in options), *map(type_of, options))
    if type == "array":
        return format_html("list of {}", type_of(schema["items"]))
    formats = {"date-time": "time", "binary": "file"}
    return format_html("{}", formats.get(schema.get("format", ""), type))


def item_of(schema: Schema) -> Schema | None:
    """What a plain page lists."""
    properties = resolve(schema).get("properties", {})
    return properties["results"]["items"] if set(properties) == {"results", "next"} else None


def example_of(schema: Schema, name: str = "") -> Any:
    """With only the fields that it needs, or else the first, and placeholders for text."""
    schema = resolve(schema.get("anyOf", [schema])[0])
    if "enum" in schema:
        return schema["enum"][0]
    if properties := schema.get("properties"):
        needed = schema.get("required") or list(properties)[:1]
        return {field: example_of(properties[field], field) for field in needed}
    if "items" in schema:
        return [example_of(schema["items"], name)]
    type = schema.get("type", "string")
    samples = {"object": {}, "boolean": True, "integer": 1, "number": 1}
    return samples.get(type[0] if isinstance(type, list) else type, name.upper())


def name_of(schema: Schema) -> str:
    return str(schema.get("$ref", "")).removeprefix(SCHEMAS)


def resolve(schema: Schema) -> Schema:
    found: Schema = document()["components"]["schemas"].get(name_of(schema), schema)
    return found


def unwrap(text: str) -> str:
    """Signoff's Markdown keeps every line break, as a chat should."""
    return "\n\n".join(paragraph.replace("\n", " ") for paragraph in text.split("\n\n"))
