"""How a tool is defined.

class Lookup(Arguments):
    order: str = Field(description="The order's number.")

@tool(repeatable=True, parallel=True)
async def look_up(context: ToolContext, arguments: Lookup) -> str:
    '''Find an order.'''
"""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, TypeVar, get_type_hints
from uuid import UUID

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from agents.providers.types import ToolSpec
from agents.schemas import Schema


class ToolError(Exception):
    """The call failed. The model is given the message, so it should say what to try instead."""


class OutcomeUnknown(ToolError):
    """The call was sent, but whether it took effect cannot be told."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, slots=True)
class ToolContext:
    team_id: UUID
    user_id: UUID
    session_id: UUID
    # The same for every attempt at one call.
    idempotency_key: str


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    schema: Schema
    # Whether running it twice does no more than running it once. If so, it is rerun after a crash.
    repeatable: bool = False
    # Whether it may run beside other such calls of the same response, and how many of its own.
    parallel: bool = False
    at_once: int = 8
    # What happens when no rule matches: run, or ask.
    harmless: bool = False
    # Whether it changes nothing outside the session. Any other tool's calls get a receipt.
    read_only: bool = False
    # Whether its results may have been written by outsiders.
    untrusted: bool = False
    # The workspace paths that a call touches, resolved, for rules about paths. It raises a
    # ``ToolError`` if one leads nowhere.
    paths: Callable[[dict[str, Any]], list[str]] | None = None
    # Whatever else decides what a call does, such as a URL. An approval is bound to it.
    target: str = ""

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema.source)

    @cached_property
    def fingerprint(self) -> str:
        definition = json.dumps([self.name, self.target, self.schema.source], sort_keys=True)
        return sha256(definition.encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class OutsideTool(Tool):
    """Runs as a coroutine, between the commit that starts its call and the one that ends it."""

    run: Callable[[ToolContext, dict[str, Any]], Awaitable[str]]
    timeout_seconds: float = 120


def tool(
    *,
    repeatable: bool,
    parallel: bool,
    harmless: bool = False,
    read_only: bool = False,
    untrusted: bool = False,
    paths: Callable[[dict[str, Any]], list[str]] | None = None,
    timeout_seconds: float = 120,
) -> Callable[[Callable[[ToolContext, A], Awaitable[str]]], OutsideTool]:
    """Make a tool of a coroutine. Its name, docstring and ``arguments`` type describe it."""

    def define(function: Callable[[ToolContext, A], Awaitable[str]]) -> OutsideTool:
        model = get_type_hints(function)["arguments"]

        async def run(context: ToolContext, arguments: dict[str, Any]) -> str:
            return await function(context, parse_arguments(model, arguments))

        return OutsideTool(
            name=function.__name__,
            description=describe(function),
            schema=Schema(schema_of(model)),
            repeatable=repeatable,
            parallel=parallel,
            harmless=harmless,
            read_only=read_only,
            untrusted=untrusted,
            paths=paths,
            timeout_seconds=timeout_seconds,
            run=run,
        )

    return define


def describe(function: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())


def schema_of(model: type[Arguments]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_WithoutTitles)


def parse_arguments(model: type[A], arguments: dict[str, Any]) -> A:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ToolError("; ".join(faults)) from None


class _WithoutTitles(GenerateJsonSchema):
    """A title only repeats the field's name, at a cost in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}
