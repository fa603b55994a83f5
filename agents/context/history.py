"""The part of a frame's history that the model still sees, held in memory during a lease."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from agents import sql
from agents.models import Call, Frame, Message, Summary

_NO_END = 2**31 - 1
_SPANS_PER_QUERY = 200  # SQLite takes at most 500 terms in a union.


@dataclass(slots=True)
class Entry:
    """A message with the calls that it asked for. A history is only ever cut between entries."""

    message: Message
    calls: list[Call] = field(default_factory=list)

    @property
    def is_answer(self) -> bool:
        return self.message.role == Message.Role.ASSISTANT

    @property
    def is_typed_call(self) -> bool:
        """It has an answer's place and shape, but a person asked for its call."""
        return self.is_answer and self.message.kind == Message.Typed.SHELL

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
        # The frame's, as they were when the entries were read.
        self.gaps: list[list[int]] = []
        # Names by user, once more than one person has spoken. Until then it is empty.
        self.speakers: dict[UUID | None, str] = {}

    @property
    def length(self) -> int:
        """The position of the next message."""
        covered = self.summary.covers if self.summary else 0
        rewound = self.gaps[-1][1] if self.gaps else 0
        return max(covered, rewound, self.entries[-1].message.position + 1 if self.entries else 0)

    @property
    def open_calls(self) -> list[Call]:
        return self.entries[-1].open_calls if self.entries else []

    def catch_up(self, frame: Frame) -> None:
        """Read what is new. Only the calls of the last entry can have changed."""
        if (frame.summary_id, frame.gaps) != (self.summary and self.summary.id, self.gaps):
            self.summary, self.gaps, self.entries = frame.summary, frame.gaps, []
        if self.open_calls:
            self.entries += load_entries(frame, self.entries.pop().message.position)
        elif self.entries:
            self.entries += load_entries(frame, self.length)
        elif self.summary:
            self.entries = load_entries(frame, self.summary.covers, also=self.summary.kept)
        else:
            self.entries = load_entries(frame, 0)

    def apply(self, summary: Summary) -> None:
        self.summary = summary
        self.entries = [
            entry
            for entry in self.entries
            if entry.message.position >= summary.covers or entry.message.position in summary.kept
        ]


def load_entries(frame: Frame, start: int, also: Sequence[int] = ()) -> list[Entry]:
    """From ``start`` on, after the earlier positions ``also``. No rewound row is even looked at."""
    spans = [(position, position + 1) for position in also]
    for gap_start, gap_end in frame.gaps:
        if start < gap_start:
            spans.append((start, gap_start))
        start = max(start, gap_end)
    spans.append((start, _NO_END))
    entries: dict[UUID, Entry] = {}
    for first in range(0, len(spans), _SPANS_PER_QUERY):
        messages, calls = sql.history(frame.id, spans[first : first + _SPANS_PER_QUERY])
        entries |= {message.id: Entry(message) for message in messages}
        for call in calls:
            entries[call.message_id].calls.append(call)
    return list(entries.values())
