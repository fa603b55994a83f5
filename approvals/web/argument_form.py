"""A call's arguments as a form, and back. What is not touched comes back exactly."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from signoff.errors import Invalid
from signoff.formats.invisible import escape_hidden
from signoff.text import load_json, shorten

MOST_FIELDS = 50


@dataclass(frozen=True)
class Field:
    key: str
    name: str
    value: Any

    @cached_property
    def line_end(self) -> str | None:
        """None unless it is text that a text box can show and give back. That is edited as JSON."""
        if not isinstance(self.value, str):
            return None
        end = "\r\n" if self.value.count("\r\n") == self.value.count("\n") > 0 else "\n"
        plain = self.value.replace(end, "\n")
        return end if escape_hidden(plain) == plain else None

    @cached_property
    def text(self) -> str:
        if self.line_end:
            return str(self.value).replace(self.line_end, "\n")
        return escape_hidden(json.dumps(self.value, ensure_ascii=False, indent=2))

    @property
    def kind(self) -> str:
        if self.line_end:
            return "text"
        return "number" if type(self.value) in (int, float) else "JSON"

    def read(self, typed: str) -> Any:
        if typed == self.text:
            return self.value
        if self.line_end:
            return typed.replace("\n", self.line_end)
        try:
            return load_json(typed.strip())
        except ValueError as error:
            advice = "Write a number like 1500.5, or other JSON. " * (self.kind == "number")
            raise _invalid(f"{shorten(self.name, 80)} cannot be read. {advice}{error}.") from None


class ArgumentForm:
    """A field for each argument, and one JSON object for any beyond those and for new ones."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        pairs = list(arguments.items())
        self.fields = [Field(f"value-{n}", *pair) for n, pair in enumerate(pairs[:MOST_FIELDS])]
        self.others = Field("others", "Other arguments", dict(pairs[MOST_FIELDS:]))

    def read(self, posted: Mapping[str, str]) -> dict[str, Any]:
        arguments = {
            field.name: field.read(posted.get(field.key, field.text))
            for field in self.fields
            if f"without-{field.key}" not in posted
        }
        others = self.others.read(posted.get(self.others.key, self.others.text).strip() or "{}")
        if not isinstance(others, dict):
            raise _invalid('Other arguments are a JSON object, such as {"note": "Late"}.')
        if twice := arguments.keys() & others.keys():
            raise _invalid(f"{shorten(min(twice), 80)} has a field of its own. Change it there.")
        return arguments | others


def _invalid(reason: str) -> Invalid:
    return Invalid("invalid_arguments", f"arguments: {reason}", field="arguments")
