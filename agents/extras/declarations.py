"""Checking what a message brings for its turn."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.conf import settings

from agents.json_schemas import Schema
from agents.models.history import CALLER_PREFIX
from signoff.errors import Invalid, TooLarge
from signoff.text import clean_json, clean_text, dump_json, shorten

# With the prefix, it is the longest name that every provider takes.
NAME_CHARACTERS = 64 - len(CALLER_PREFIX)
_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{NAME_CHARACTERS}}}")


@dataclass(frozen=True, slots=True)
class Declaration:
    """A tool that the caller runs. To models, rules and people it is ``caller__NAME``.

    It cannot call itself harmless, read-only or repeatable: nobody could check that.
    """

    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    parallel: bool = False
    untrusted: bool = False
    # From the moment at which a call may run.
    timeout_seconds: int = 3600


def checked_context(context: str) -> str:
    context, limit = clean_text(context).strip(), settings.LIMITS.context_bytes
    if len(context.encode()) > limit:
        detail = f"context: It may be at most {limit:,} bytes. Attach longer material as a file."
        raise TooLarge("context_too_large", detail, field="context")
    return context


def checked_tools(tools: Sequence[Declaration]) -> list[dict[str, Any]]:
    """As ``Turn.caller_tools`` stores them."""
    _check_size(tools)
    checked: dict[str, dict[str, Any]] = {}
    for index, tool in enumerate(tools):
        place = f"tools[{index}]"
        _check_name(tool.name, f"{place}.name", taken=tool.name in checked)
        _check_timeout(tool.timeout_seconds, f"{place}.timeout_seconds")
        parameters = _checked_parameters(clean_json(tool.parameters), f"{place}.parameters")
        checked[tool.name] = asdict(
            replace(tool, description=clean_text(tool.description), parameters=parameters)
        )
    return list(checked.values())


def _check_size(tools: Sequence[Declaration]) -> None:
    most, limit = settings.LIMITS.caller_tools, settings.LIMITS.caller_tools_bytes
    if len(tools) > most:
        detail = f"tools: A message may declare at most {most} tools."
        raise TooLarge("too_many_tools", detail, field="tools")
    texts = (clean_text(tool.description + dump_json(tool.parameters)) for tool in tools)
    if sum(len(text.encode()) for text in texts) > limit:
        detail = f"tools: Their descriptions and schemas may be at most {limit:,} bytes together."
        raise TooLarge("tools_too_large", detail, field="tools")


def _check_name(name: str, place: str, *, taken: bool) -> None:
    shown = repr(shorten(clean_text(name), 80))
    if not _NAME.fullmatch(name):
        advice = f"Use up to {NAME_CHARACTERS} letters from A to Z, digits, dashes and underscores."
        raise _invalid(place, f"A model could not call {shown}. {advice}")
    if name.startswith(CALLER_PREFIX):
        raise _invalid(place, f"Leave out {CALLER_PREFIX}. Signoff puts it before the name.")
    if taken:
        raise _invalid(place, f"{shown} is declared twice.")


def _check_timeout(seconds: int, place: str) -> None:
    longest = settings.LIMITS.caller_wait_seconds
    if not 1 <= seconds <= longest:
        raise _invalid(place, f"This must be from 1 to {longest:,}.")


def _checked_parameters(schema: dict[str, Any], place: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {}} | schema
    if schema["type"] != "object":
        reason = 'This must be a JSON Schema of an object, with the arguments in "properties".'
        raise _invalid(place, reason, "invalid_schema")
    try:
        Schema(schema)
    except ValueError as error:
        reason = f"This is not a valid JSON Schema. {error}"
        raise _invalid(place, reason, "invalid_schema") from None
    return schema


def _invalid(place: str, reason: str, code: str = "invalid_field") -> Invalid:
    return Invalid(code, f"{place}: {reason}", field=place)
