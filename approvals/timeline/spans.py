"""The things that take time in a turn."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID


class Kind(StrEnum):
    QUEUE = "queue"  # Behind another turn.
    FRAME = "frame"
    MODEL_CALL = "model_call"
    RETRY = "retry"  # The pause before the next attempt.
    COMPACTION = "compaction"
    CALL = "call"
    REQUEST = "request"  # An approval, a question or a top-up.
    HOLD = "hold"  # At a budget's limit, or in a pause.


class Activity(StrEnum):
    """What time is put down to. Where several overlap, the first in this order has it."""

    MODELS = "models"
    TOOLS = "tools"
    COMPACTION = "compaction"
    RETRIES = "retries"
    PEOPLE = "people"
    HELD = "held"
    TASKS = "tasks"
    QUEUED = "queued"
    OTHER = "other"


@dataclass(slots=True)
class Span:
    id: str
    kind: Kind
    name: str
    status: str
    # The frame that it is part of, and so listed under.
    frame: UUID | None
    start: datetime
    # For one that is open, the time of reading.
    end: datetime
    # None for one that only contains or awaits others, such as a sub-agent's frame.
    activity: Activity | None = None
    open: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    # Set once the spans are nested.
    depth: int = 0
    background: bool = False

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()
