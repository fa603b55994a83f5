"""What a tool is to the kernel and the gate, and how a built-in one is defined.

None of this is public. Packages use ``signoff.tools``, whose classes are passed on from here.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, Protocol, TypeVar, Unpack, get_type_hints
from uuid import UUID

from django.conf import settings
from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from agents.json_schemas import Schema
from agents.providers.types import Attempt, ToolSpec
from signoff.formats.digests import json_digest
from signoff.tools import Arguments as Arguments
from signoff.tools import OutcomeUnknown as OutcomeUnknown
from signoff.tools import ToolError as ToolError

# What every provider accepts.
TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_CUT = "\n[The result was longer than {limit:,} characters. The rest was dropped.]"


class BilledError(ToolError):
    """It failed after it had asked a model. ``attempts`` are as in ``Output``."""

    def __init__(self, message: str, attempts: Sequence[Attempt]) -> None:
        super().__init__(message)
        self.attempts = attempts


A = TypeVar("A", bound=Arguments)


class Live(Protocol):
    """A running call's line to the session."""

    def show(self, text: str) -> None:
        """Stream output to whoever watches. Call it on the event loop. It is not the result."""

    async def ask(self, question: dict[str, Any], seconds: int) -> str | None:
        """Put a question in the user's inbox. None if nobody is there, or answers in time.

        With a ``form`` (see ``question_forms``), the answer is JSON, or "" if declined.
        """


class Clearance(Enum):
    """What the team's rules say about reading a path."""

    CLEAR = auto()
    ASKS = auto()
    DENIED = auto()


@dataclass(frozen=True, slots=True)
class Caller:
    team_id: UUID
    user_id: UUID
    session_id: UUID
    # Given to a preview, and to a tool that ``reveals``.
    clearance: Callable[[str], Clearance] = field(default=lambda _: Clearance.DENIED, kw_only=True)
    # Given to a preview.
    is_sub_agent: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class ToolContext(Caller):
    # The same for every attempt at one call.
    idempotency_key: str
    # That of the ``Preview`` which people approved. Empty if nobody was shown one.
    basis: str
    live: Live
    call_id: UUID
    team_name: str = ""
    username: str = ""


@dataclass(frozen=True, slots=True)
class Preview:
    """What a call would change, for its approval card."""

    diff: str
    # Names the state that the diff starts from. The tool must fail if it finds another.
    basis: str

    @classmethod
    def in_words(cls, lines: Sequence[str], basis: str) -> "Preview":
        """For a change that is not one of text. Each line is what a diff calls a remark."""
        return cls("".join(f"\\ {line}\n" for line in lines), basis)


@dataclass(frozen=True, slots=True)
class Background:
    """The call goes on as a task. With ``monitored``, the model is fed its output meanwhile."""

    title: str
    monitored: bool = False


@dataclass(frozen=True, slots=True)
class Output:
    """A result that is more than text."""

    text: str
    # Stored files that go to the model with the text.
    attachments: Sequence[dict[str, Any]] = ()
    # Sentences for the user.
    notices: Sequence[str] = ()
    # Requests that the tool made to one of the team's models. They count like the turn's own.
    attempts: Sequence[Attempt] = ()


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
    # What happens when no rule matches: run, or ask. A function says it by the call's arguments.
    harmless: bool | Callable[[dict[str, Any]], bool] = False
    # Whether it changes nothing outside the session. Any other tool's calls get a receipt.
    read_only: bool = False
    # Whether it asks a model itself, so that a used-up budget holds its calls.
    spends: bool = False
    # Whether its results may have been written by outsiders.
    untrusted: bool = False
    # Whether its results stay in the prompt word for word, through trimming and compaction.
    pinned: bool = False
    # The workspace paths that a call touches, resolved, for rules about paths. It raises a
    # ``ToolError`` if one leads nowhere.
    paths: Callable[[dict[str, Any]], list[str]] | None = None
    # Whether it tells of files that no rule saw it read. It must heed ``Caller.clearance``.
    reveals: bool = False
    # The shell line that a call runs, for rules about commands.
    command: Callable[[dict[str, Any]], str] | None = None
    # No allow rule and no grant lets it run.
    always_asks: bool = False
    # Called inside the transaction that asks for approval, so it must be quick. A ``ToolError``
    # fails the call, and nobody is asked.
    preview: Callable[[Caller, dict[str, Any]], Preview] | None = None
    # Whatever else decides what a call does, such as a URL. An approval is bound to it.
    target: str = ""

    def is_harmless(self, arguments: dict[str, Any]) -> bool:
        return self.harmless(arguments) if callable(self.harmless) else self.harmless

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema.source)

    @cached_property
    def fingerprint(self) -> str:
        return json_digest(self.name, self.target, self.schema.source)


@dataclass(frozen=True, kw_only=True)
class OutsideTool(Tool):
    """Runs as a coroutine, between the commit that starts its call and the one that ends it."""

    run: Callable[[ToolContext, dict[str, Any]], Awaitable[str | Output]]
    timeout_seconds: float = 120
    # Says whether these arguments ask for the call to go on as a task.
    background: Callable[[dict[str, Any]], Background | None] | None = None

    def under(self, clearance: Callable[[str], Clearance]) -> "OutsideTool":
        return replace(self, run=lambda c, args: self.run(replace(c, clearance=clearance), args))


class Traits(TypedDict, total=False):
    """``Tool`` and ``OutsideTool`` say what each means."""

    repeatable: bool
    parallel: bool
    harmless: bool
    read_only: bool
    untrusted: bool
    pinned: bool
    reveals: bool
    timeout_seconds: float
    paths: Callable[[dict[str, Any]], list[str]]
    preview: Callable[[Caller, dict[str, Any]], Preview]
    background: Callable[[dict[str, Any]], Background | None]


def tool(
    **traits: Unpack[Traits],
) -> Callable[[Callable[[ToolContext, A], Awaitable[str | Output]]], OutsideTool]:
    """Make a tool of a coroutine. Its name, docstring and ``arguments`` type describe it."""

    def define(function: Callable[[ToolContext, A], Awaitable[str | Output]]) -> OutsideTool:
        model = get_type_hints(function)["arguments"]

        async def run(context: ToolContext, arguments: dict[str, Any]) -> str | Output:
            return await function(context, parse_arguments(model, arguments))

        schema = Schema(schema_of(model))
        return OutsideTool(
            name=function.__name__, description=describe(function), schema=schema, run=run, **traits
        )

    return define


def within_limit(result: str) -> str:
    limit = settings.LIMITS.result_bytes
    return result if len(result) <= limit else result[:limit] + _CUT.format(limit=limit)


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
