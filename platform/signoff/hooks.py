"""What a package of hooks imports. The names in ``__all__`` are public: they only ever grow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, TypeVar

__all__ = ["Ask", "Deny", "Event", "ProposedCall", "hook"]

DEFAULT_SECONDS = 10
LONGEST_SECONDS = 30

Function = TypeVar("Function", bound=Callable[..., Any])


class Moment(StrEnum):
    MESSAGE_SUBMITTED = "message_submitted"
    TURN_STARTED = "turn_started"
    BEFORE_CALL = "before_call"
    AFTER_CALL = "after_call"
    BEFORE_COMPACTION = "before_compaction"
    TURN_ENDED = "turn_ended"


@dataclass(frozen=True, kw_only=True)
class ProposedCall:
    """A call with valid arguments, which the rules allow or ask about."""

    id: str
    team: str
    session: str
    turn: str
    tool: str
    arguments: Mapping[str, Any]
    user: str
    groups: Sequence[str]
    agent_path: Sequence[str]
    origin: str
    untrusted: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that has happened. If a hook is given it again, ``id`` is the same."""

    id: str
    moment: str
    team: str
    session: str
    turn: str | None
    seq: int
    at: str
    # The message, turn, call or compaction, as the API shows it.
    data: Mapping[str, Any]


@dataclass(frozen=True)
class Deny:
    """The call does not run. The model is given the reason."""

    reason: str


@dataclass(frozen=True)
class Ask:
    """The call needs approval. Its card shows the reason."""

    reason: str


@dataclass(frozen=True)
class Options:
    tools: tuple[str, ...] = ()
    timeout_seconds: float = DEFAULT_SECONDS

    def covers(self, tool: str) -> bool:
        return not self.tools or any(fnmatchcase(tool, pattern) for pattern in self.tools)


def hook(
    *, tools: str | Sequence[str] = (), timeout_seconds: float = DEFAULT_SECONDS
) -> Callable[[Function], Function]:
    """Optional. ``tools`` are names or globs, and narrow the moments before and after a call."""
    patterns = (tools,) if isinstance(tools, str) else tuple(tools)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise TypeError("tools must be names or globs.")
    if not 0 < timeout_seconds <= LONGEST_SECONDS:
        raise ValueError(f"timeout_seconds must be over 0, and at most {LONGEST_SECONDS}.")

    def mark(function: Function) -> Function:
        vars(function)["hook_options"] = Options(patterns, timeout_seconds)
        return function

    return mark
