from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from agents.json_schemas import Schema
from agents.kernel.change import Change
from agents.models import Agent, Call, Frame
from agents.tools.base import A, Caller, Tool, describe, parse_arguments, schema_of


@dataclass(frozen=True, slots=True)
class Scope:
    change: Change
    frame: Frame
    call: Call
    subagents: dict[str, Agent]
    context_window: int

    @property
    def caller(self) -> Caller:
        assert self.frame.turn is not None
        session, user_id = self.change.session, self.frame.turn.actor_id
        return Caller(session.team_id, user_id, session.id, is_sub_agent=not self.frame.is_root)


@dataclass(frozen=True, kw_only=True)
class KernelTool(Tool):
    """Runs inside the transaction that starts its call, and so exactly once.

    It returns the result, or None if ``settle_call`` will bring that later. If it raises a
    ``ToolError``, it must do so before it has changed anything.
    """

    apply: Callable[[Scope, dict[str, Any]], str | None]
    harmless: bool | Callable[[dict[str, Any]], bool] = True
    read_only: bool = True
    parallel: bool = True


def kernel_tool(function: Callable[[Scope, A], str | None]) -> KernelTool:
    model = get_type_hints(function)["arguments"]
    return KernelTool(
        name=function.__name__,
        description=describe(function),
        schema=Schema(schema_of(model)),
        apply=lambda scope, arguments: function(scope, parse_arguments(model, arguments)),
    )
