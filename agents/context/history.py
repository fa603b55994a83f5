"""The part of a frame's history that the model still sees, held in memory during a lease."""

from collections import defaultdict
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q

from agents.models import Call, Frame, Message, Summary


@dataclass(slots=True)
class Entry:
    """A message with the calls that it asked for. A history is only ever cut between entries."""

    message: Message
    calls: list[Call] = field(default_factory=list)

    @property
    def is_answer(self) -> bool:
        return self.message.role == Message.Role.ASSISTANT

    @property
    def open_calls(self) -> list[Call]:
        return [call for call in self.calls if call.is_open]


class History:
    def __init__(self) -> None:
        self.summary: Summary | None = None
        # The messages that the summary keeps word for word, then all that it does not cover.
        self.entries: list[Entry] = []

    @property
    def length(self) -> int:
        """The position of the next message."""
        covered = self.summary.covers if self.summary else 0
        return max(covered, self.entries[-1].message.position + 1 if self.entries else 0)

    @property
    def open_calls(self) -> list[Call]:
        return self.entries[-1].open_calls if self.entries else []

    def catch_up(self, frame: Frame) -> None:
        """Read what is new. Only the calls of the last entry can have changed."""
        if frame.summary_id != (self.summary.id if self.summary else None):
            self.summary, self.entries = frame.summary, []
        if self.entries:
            start = self.entries.pop().message.position if self.open_calls else self.length
            wanted = Q(position__gte=start)
        elif self.summary:
            wanted = Q(position__gte=self.summary.covers) | Q(position__in=self.summary.kept)
        else:
            wanted = Q()
        self.entries += load_entries(frame.id, wanted)

    def apply(self, summary: Summary) -> None:
        self.summary = summary
        self.entries = [
            entry
            for entry in self.entries
            if entry.message.position >= summary.covers or entry.message.position in summary.kept
        ]


def load_entries(frame_id: UUID, wanted: Q) -> list[Entry]:
    query = Message.objects.filter(wanted, frame=frame_id)
    messages = list(query.order_by("position"))
    calls = defaultdict(list)
    if any(message.role == Message.Role.ASSISTANT for message in messages):
        for call in Call.objects.filter(message__in=query).order_by("index"):
            calls[call.message_id].append(call)
    return [Entry(message, calls[message.id]) for message in messages]
