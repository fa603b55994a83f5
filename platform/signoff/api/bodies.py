"""Reads a request's JSON body, and checks it against a serializer without guessing."""

import difflib
from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest, RawPostDataException
from rest_framework import serializers
from rest_framework.settings import api_settings

from signoff.errors import Invalid
from signoff.text import load_json, shorten

BYTES = "application/octet-stream"

# The first match counts. Left alone, these fields would take 1 for "1" and "yes" for true.
_JSON_TYPES: list[tuple[Any, tuple[type, ...], str]] = [
    (serializers.BooleanField, (bool,), "true or false"),
    (serializers.IntegerField, (int,), "a whole number"),
    (serializers.FloatField | serializers.DecimalField, (int, float), "a number"),
    (
        serializers.ListField | serializers.ListSerializer | serializers.MultipleChoiceField,
        (list,),
        "a list",
    ),
    (serializers.DictField | serializers.Serializer, (dict,), "an object"),
    (
        serializers.CharField
        | serializers.ChoiceField
        | serializers.UUIDField
        | serializers.DateTimeField,
        (str,),
        "a string",
    ),
]


class Upload(serializers.Serializer[Any]):
    file = serializers.FileField()


def read_json(request: HttpRequest) -> dict[str, Any]:
    """The body as an object, whatever its Content-Type: ``curl -d`` calls JSON a form."""
    try:
        text = request.body.decode("utf-8-sig")
        body = load_json(text) if text.strip() else {}
    except UnicodeDecodeError as error:
        raise Invalid("invalid_json", f"The body is not UTF-8, at byte {error.start}.") from None
    except RawPostDataException:
        raise Invalid("invalid_json", "The body must be JSON, not a multipart form.") from None
    except ValueError as error:
        raise Invalid("invalid_json", f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise Invalid("invalid_json", "The body must be a JSON object, in braces.")
    return body


def validate(
    serializer_class: type[serializers.Serializer[Any]], body: dict[str, Any]
) -> dict[str, Any]:
    serializer = serializer_class(data=body)
    _check_types(serializer, body, "")
    say_more(serializer)
    if not serializer.is_valid():
        raise first_error(serializer.errors)
    return dict(serializer.validated_data)


def say_more(serializer: serializers.Serializer[Any]) -> None:
    """The framework says only that a choice is wrong, and not which are right."""
    for field in serializer.fields.values():
        if isinstance(field, serializers.ChoiceField):
            *others, last = map(str, field.choices)
            listed = f"{', '.join(others)} or {last}" if others else last
            message = f'"{{input}}" is not a valid choice. Use {listed}.'
            field.error_messages = {**field.error_messages, "invalid_choice": message}


def first_error(errors: Any, path: str = "") -> Invalid:
    """Turn the REST framework's tree of messages into a problem that names one field."""
    if isinstance(errors, str):
        return Invalid("invalid_field", f"{path}: {errors}" if path else errors, field=path or None)
    entries = errors.items() if isinstance(errors, dict) else enumerate(errors)
    key, inner = next((key, inner) for key, inner in entries if inner)
    is_message = isinstance(key, int) and isinstance(inner, str)
    named = not is_message and key != api_settings.NON_FIELD_ERRORS_KEY
    return first_error(
        shorten(inner, 300) if is_message else inner, _join(path, key) if named else path
    )


def _check_types(field: Any, value: Any, path: str) -> None:
    if value is None:
        return
    for kind, types, words in _JSON_TYPES:
        if isinstance(field, kind):
            if type(value) not in types:
                raise Invalid("invalid_field", f"{path}: This must be {words}.", field=path)
            break
    if isinstance(field, serializers.Serializer):
        for name, item in value.items():
            if name not in field.fields:
                raise _unknown_field(path, shorten(name, 60), field.fields)
            _check_types(field.fields[name], item, _join(path, name))
    elif child := getattr(field, "child", None):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_types(child, item, _join(path, key))


def hint_for(unknown: str, known: Iterable[str], plural: str) -> str:
    names = list(known)
    if near := difflib.get_close_matches(unknown[:60].lower(), names, n=1):
        return f'Did you mean "{near[0]}"?'
    return f"The {plural} are: {', '.join(names)}." if names else ""


def _unknown_field(path: str, name: str, known: Iterable[str]) -> Invalid:
    hint = hint_for(name, known, "fields") or "Send an empty object."
    path = _join(path, name)
    return Invalid("unknown_field", f"{path}: There is no such field. {hint}", field=path)


def _join(path: str, key: str | int) -> str:
    if isinstance(key, int):
        return f"{path}[{key}]"
    return f"{path}.{key}" if path else key
