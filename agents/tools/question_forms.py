"""The form of a running tool's question: a JSON Schema of an object with a few plain fields."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agents.json_schemas import Schema
from signoff.errors import Invalid
from signoff.text import clean_json, dump_json, load_json, shorten

MOST_FIELDS = 30
FORM_CHARACTERS = 32_000
_TYPES = ("string", "number", "integer", "boolean", "array")
_INPUT_TYPES = {"email": "email", "uri": "url", "date": "date"}
_FORMATS = (*_INPUT_TYPES, "date-time")
_YES_AND_NO = {"yes": True, "true": True, "no": False, "false": False}
_NUMBER = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True)
class Field:
    name: str
    schema: dict[str, Any]
    required: bool

    @property
    def label(self) -> str:
        return str(self.schema.get("title") or self.name)

    @property
    def hint(self) -> str:
        return str(self.schema.get("description") or "")

    @property
    def is_list(self) -> bool:
        return self.schema.get("type") == "array"

    @property
    def choices(self) -> list[tuple[Any, str]]:
        """Values and their labels."""
        if self.schema.get("type") == "boolean":
            return [(True, "Yes"), (False, "No")]
        schema = self.schema.get("items") if self.is_list else self.schema
        match schema:
            case {"enum": list(values), "enumNames": list(labels)} if len(labels) == len(values):
                return [(value, str(label)) for value, label in zip(values, labels, strict=True)]
            case {"enum": list(values)}:
                return [(value, str(value)) for value in values]
            case {"oneOf": list(options)} | {"anyOf": list(options)}:
                fixed = (each for each in options if isinstance(each, dict) and "const" in each)
                return [(each["const"], str(each.get("title", each["const"]))) for each in fixed]
        return []

    @property
    def options(self) -> list[tuple[str, str, bool]]:
        """What each posts, its label, and whether it is chosen at first."""
        default = self.schema.get("default")
        chosen = default if isinstance(default, list) else [default]
        return [(str(value), label, value in chosen) for value, label in self.choices]

    @property
    def input_type(self) -> str:
        if self.schema.get("type") in ("number", "integer"):
            return "number"
        return _INPUT_TYPES.get(str(self.schema.get("format")), "text")

    @property
    def default(self) -> str:
        return "" if self.schema.get("default") is None else str(self.schema["default"])

    def in_words(self, value: Any) -> str:
        labels = {str(choice): label for choice, label in self.choices}
        values = value if isinstance(value, list) else [value]
        return ", ".join(labels.get(str(each), str(each)) for each in values)

    def read(self, text: str) -> Any:
        """Text that is no value of the field's type stays text, and is refused as such."""
        word, kind = text.strip(), self.schema.get("type")
        if kind == "boolean":
            return _YES_AND_NO.get(word.lower(), text)
        if kind in ("number", "integer") and _NUMBER.fullmatch(word):
            return int(word) if word.lstrip("+-").isdigit() else float(word)
        return next((value for value, _ in self.choices if str(value) == text), text)


def checked_form(source: dict[str, Any]) -> dict[str, Any]:
    """Raises ``ValueError`` if no person could be shown it."""
    text = dump_json(clean_json(source))
    if len(text) > FORM_CHARACTERS:
        raise ValueError(f"A form may have at most {FORM_CHARACTERS:,} characters.")
    form: dict[str, Any] = {"properties": {}, **load_json(text), "type": "object"}
    Schema(form)
    if len(form["properties"]) > MOST_FIELDS:
        raise ValueError(f"A form may have at most {MOST_FIELDS} fields.")
    for field in fields_of(form):
        is_plain = isinstance(field.schema, dict) and field.schema.get("type") in _TYPES
        if not is_plain or (field.is_list and not field.choices):
            raise ValueError(f"The field {field.name} is not text, a number, a switch or a choice.")
    return form


def fields_of(form: dict[str, Any]) -> list[Field]:
    required = form.get("required", [])
    return [Field(name, schema, name in required) for name, schema in form["properties"].items()]


def read_posted(form: dict[str, Any], posted: Callable[[str], list[str]]) -> dict[str, Any]:
    """An input is named by its place, since a field's name may be any text."""
    values: dict[str, Any] = {}
    for index, field in enumerate(fields_of(form)):
        given = [field.read(text) for text in posted(f"field-{index}") if text.strip()]
        if field.is_list and (given or field.required or field.schema.get("default")):
            values[field.name] = given
        elif given:
            values[field.name] = given[0]
    return values


def read_text(form: dict[str, Any], text: str) -> dict[str, Any]:
    """Plain text answers a form that has one field."""
    match fields_of(form):
        case [field]:
            return {field.name: [field.read(text)] if field.is_list else field.read(text)}
    raise Invalid("invalid_field", "values: This question has a form. Fill it in.", field="values")


def checked_values(form: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """With the defaults of the fields that were left out."""
    fields, values = fields_of(form), {}
    for name in given.keys() - {field.name for field in fields}:
        raise _invalid(f"{shorten(name, 100)}: The form has no such field.")
    for field in fields:
        value = given.get(field.name, field.schema.get("default"))
        if value is None and field.required:
            raise _invalid(f"{field.label}: This field is required.")
        if value is not None:
            values[field.name] = value
            _check(field, value, form)
    return values


def _check(field: Field, value: Any, form: dict[str, Any]) -> None:
    alone = {"$defs": form.get("$defs", {}), **field.schema}
    try:
        faults = Schema(alone, formats=field.schema.get("format") in _FORMATS).faults(value)
    except ValueError:  # It refers to another field. Whoever asked has the last word.
        return
    if faults:
        raise _invalid(f"{field.label}: {faults}.")


def _invalid(detail: str) -> Invalid:
    return Invalid("invalid_field", detail, field="values")
