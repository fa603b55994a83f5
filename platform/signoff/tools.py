"""What a package of tools imports. The names in ``__all__`` are public: they only ever grow.

This module needs no settings and no database, so a package can test its functions by calling them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

__all__ = ["Arguments", "Context", "OutcomeUnknown", "ToolError", "tool"]

Function = TypeVar("Function", bound=Callable[..., Any])


class Arguments(BaseModel):
    """A subclass's fields are the tool's parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class ToolError(Exception):
    """The call failed. The model is given the message, so it should say what to try instead.

    The user is shown the ``notice``, if there is one.
    """

    def __init__(self, message: str, *, notice: str = "") -> None:
        super().__init__(message)
        self.notice = notice


class OutcomeUnknown(ToolError):
    """The call was sent, but whether it took effect cannot be told."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """For whom a call runs. The defaults are for a package's own tests."""

    team: str = ""
    user: str = ""
    session: str = ""
    call: str = ""
    # The same for every attempt at one call.
    idempotency_key: str = ""
    # Streams output to whoever watches. It is not the result.
    show: Callable[[str], None] = lambda text: None


def tool(
    *,
    repeatable: bool = False,
    parallel: bool = False,
    harmless: bool = False,
    read_only: bool = False,
    untrusted: bool = False,
    timeout_seconds: float = 120,
) -> Callable[[Function], Function]:
    """Mark ``function(context, arguments)`` as a tool. docs/extending.md explains the traits."""
    switches = {
        "repeatable": repeatable,
        "parallel": parallel,
        "harmless": harmless,
        "read_only": read_only,
        "untrusted": untrusted,
    }
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise TypeError(f"{name} must be True or False.")
    if not 0 < timeout_seconds < inf:
        raise ValueError("timeout_seconds must be a number over 0.")

    def mark(function: Function) -> Function:
        vars(function)["tool_traits"] = {**switches, "timeout_seconds": timeout_seconds}
        return function

    return mark
