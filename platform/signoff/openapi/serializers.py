"""The JSON Schema of what a serializer accepts."""

from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty

Schema = dict[str, Any]

# The first match counts.
_KINDS: list[tuple[Any, Schema]] = [
    (serializers.BooleanField, {"type": "boolean"}),
    (serializers.IntegerField, {"type": "integer"}),
    (serializers.FloatField | serializers.DecimalField, {"type": "number"}),
    (serializers.DateTimeField, {"type": "string", "format": "date-time"}),
    (serializers.DateField, {"type": "string", "format": "date"}),
    (serializers.FileField, {"type": "string", "format": "binary"}),
    (serializers.CharField | serializers.UUIDField, {"type": "string"}),
    (serializers.DictField, {"type": "object"}),
    (serializers.JSONField, {}),
]
_BOUNDS = {"min_value": "minimum", "max_value": "maximum"}


def schema_of(field: Any) -> Schema:
    schema = _bare(field)
    schema |= {
        keyword: int(bound)
        for option, keyword in _BOUNDS.items()
        if (bound := getattr(field, option, None)) is not None
    }
    if field.default not in (empty, None, "") and not callable(field.default):
        schema["default"] = field.default
    if field.help_text:
        schema["description"] = str(field.help_text)
    if field.allow_null and "type" in schema:
        schema["type"] = [schema["type"], "null"]
        if "enum" in schema:
            schema["enum"] = [*schema["enum"], None]
    return schema


def _bare(field: Any) -> Schema:
    match field:
        case serializers.Serializer():
            required = [name for name, each in field.fields.items() if each.required]
            return {
                "type": "object",
                "properties": {name: schema_of(each) for name, each in field.fields.items()},
                **({"required": required} if required else {}),
                "additionalProperties": False,
            }
        case serializers.ListField() | serializers.ListSerializer():
            return {"type": "array", "items": schema_of(field.child)}
        case serializers.MultipleChoiceField():
            return {"type": "array", "items": {"type": "string", "enum": _choices(field)}}
        case serializers.ChoiceField():
            return {"type": "string", "enum": _choices(field)}
        case serializers.CharField():
            most = {"maxLength": field.max_length} if field.max_length else {}
            return {"type": "string", **({} if field.allow_blank else {"minLength": 1}), **most}
    return dict(next(schema for kind, schema in _KINDS if isinstance(field, kind)))


def _choices(field: serializers.ChoiceField) -> list[str]:
    return [str(choice) for choice in field.choices]
