"""The part of a frame's history that the model still sees, held in memory during a lease."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from agents import sql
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
    def pinned_texts(self) -> list[str]:
        """What is to stay in the prompt word for word."""
        own = [self.message.text] if self.message.pinned else []
        return own + [call.result for call in self.calls if call.is_pinned]

    @property
    def open_calls(self) -> list[Call]:
        return [call for call in self.calls if call.is_open]


class History:
    def __init__(self) -> None:
        self.summary: Summary | None = None
        # The messages that the summary keeps word for word, then all that it does not cover.
        self.entries: list[Entry] = []
        # Names by user, once more than one person has spoken. Until then it is empty.
        self.speakers: dict[UUID | None, str] = {}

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
        if self.open_calls:
            self.entries += load_entries(frame.id, self.entries.pop().message.position)
        else:
            kept = self.summary.kept if self.summary and not self.entries else ()
            self.entries += load_entries(frame.id, self.length, also=kept)

    def apply(self, summary: Summary) -> None:
        self.summary = summary
        self.entries = [
            entry
            for entry in self.entries
            if entry.message.position >= summary.covers or entry.message.position in summary.kept
        ]


def load_entries(frame_id: UUID, start: int, also: Sequence[int] = ()) -> list[Entry]:
    messages, calls = sql.history(frame_id, start, also)
    entries = {message.id: Entry(message) for message in messages}
    for call in calls:
        entries[call.message_id].calls.append(call)
    return list(entries.values())
