"""How a frame, and with the root frame its turn, can end. The messages are for people."""

from dataclasses import dataclass
from typing import Any

from agents.models import Outcome
from agents.shapes import ErrorData


@dataclass(frozen=True, slots=True)
class Ending:
    outcome: Outcome
    # None stands for the last thing that the frame said.
    output: str | None = None
    error: ErrorData | None = None
    structured_output: Any = None


CANCELLED = Ending(Outcome.CANCELLED)


def failed(code: str, message: str, *, retryable: bool = False) -> Ending:
    return Ending(Outcome.FAILED, error=ErrorData(code=code, message=message, retryable=retryable))


def cut_short(outcome: Outcome, message: str, output: str | None = None) -> Ending:
    return Ending(outcome, output, ErrorData(code=outcome.value, message=message, retryable=False))
