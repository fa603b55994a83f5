"""Following a session: every stored event once and in order, with streamed text between them.

Events are read from the table by number, so a push only spares the wait. Deltas are not stored.
Where some are missed, the saved draft fills the gap, so a client never sees text with a hole.
"""

import json
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from django.utils import timezone

from agents import sql
from agents.events.pushes import SESSIONS, output_push
from agents.events.stored import EventData, read_events
from agents.models import EventType, Message
from agents.providers.types import Stop
from signoff.db import threads
from signoff.push import Push

_EVENTS_PER_READ = 200
_DELTAS_HELD = 500
_ENDS_DRAFT = (EventType.MODEL_RETRYING, EventType.FRAME_ENDED, EventType.TURN_ENDED)


async def follow_session(session_id: UUID, after: int) -> AsyncGenerator[EventData]:
    follower = _Follower(session_id, after)
    with SESSIONS.subscribe(session_id) as subscription:
        async for event in follower.catch_up(None):
            yield event
        async for event in follower.fill_gaps():
            yield event
        for push in await threads.read(_saved_outputs, session_id):
            async for event in follower.receive(push):
                yield event
        while True:
            for push in await subscription.take():
                async for event in follower.receive(push):
                    yield event


def ends_draft(event: EventData) -> bool:
    return event["type"] in _ENDS_DRAFT or event["data"].get("role") == Message.Role.ASSISTANT


@dataclass
class _Cursor:
    """How much of one attempt at an answer the client has been sent."""

    since: int
    sent: dict[str, int] = field(default_factory=lambda: {"reasoning": 0, "text": 0})
    # Deltas from beyond a gap.
    held: deque[Push] = field(default_factory=lambda: deque(maxlen=_DELTAS_HELD))


class _Follower:
    def __init__(self, session_id: UUID, after: int) -> None:
        self._session_id = session_id
        self._seq = after
        self._drafts: dict[str, _Cursor] = {}
        # By call, how far its output has been sent.
        self._printed: dict[str, int] = {}

    async def receive(self, push: Push) -> AsyncIterator[EventData]:
        if "gone" in push:
            raise sql.SessionGone
        if "events" in push and push["seq"] > self._seq:
            for event in json.loads(push["events"]):
                if event["seq"] == self._seq + 1:
                    for passed in self._pass(event):
                        yield passed
        async for event in self.catch_up(push["seq"] if "seq" in push else push["since"]):
            yield event
        if "output" in push:
            for event in self._output(push):
                yield event
        elif "text" in push:
            for event in self._delta(push):
                yield event
        elif "saved" in push and self._is_behind(push):
            async for event in self.fill_gaps():
                yield event

    async def catch_up(self, up_to: int | None) -> AsyncIterator[EventData]:
        """Not beyond ``up_to``, or an answer would overtake its own last deltas."""
        while up_to is None or self._seq < up_to:
            events = await threads.read(
                read_events, self._session_id, self._seq, _EVENTS_PER_READ, up_to
            )
            for event in events:
                for passed in self._pass(event):
                    yield passed
            if len(events) < _EVENTS_PER_READ:
                return

    async def fill_gaps(self) -> AsyncIterator[EventData]:
        for saved in await threads.read(_saved_drafts, self._session_id):
            async for event in self.catch_up(saved["since"]):
                yield event
            if draft := self._draft_of(saved):
                whole = [saved | {"kind": k, "offset": 0, "text": saved[k]} for k in draft.sent]
                held = list(draft.held)
                draft.held.clear()
                for push in (*whole, *held):
                    for event in self._delta(push):
                        yield event

    def _pass(self, event: EventData) -> Iterator[EventData]:
        self._seq += 1
        frame, data = event["frame"], event["data"]
        answered = data.get("role") == Message.Role.ASSISTANT
        if frame and answered and data["kind"] != Stop.REFUSAL:
            draft = self._drafts.get(frame)
            if draft and draft.sent["text"]:  # Its last deltas may be lost, or still on their way.
                address = {"turn": event["turn"], "frame": frame, "since": draft.since}
                yield from self._delta(
                    address | {"kind": "text", "offset": 0, "text": data["text"]}
                )
        if frame and ends_draft(event):
            self._drafts[frame] = _Cursor(self._seq)
        if event["type"] in (EventType.CALL_ENDED, EventType.CALL_RETRYING):
            self._printed.pop(data["id"], None)
        yield event

    def _output(self, push: Push) -> Iterator[EventData]:
        """A flood is cut to its end, so unlike an answer this may have gaps."""
        call, start = push["output"]["call"], push["output"]["offset"]
        offset = max(start, self._printed.get(call, 0))
        if text := push["output"]["text"][offset - start :]:
            self._printed[call] = offset + len(text)
            yield _live_event("output", push, {"call": call, "text": text, "offset": offset})

    def _draft_of(self, push: Push) -> _Cursor | None:
        """None for a push about an answer that has since been stored or thrown away."""
        draft = self._drafts.get(push["frame"])
        if draft is None or draft.since < push["since"]:
            draft = self._drafts[push["frame"]] = _Cursor(push["since"])
        return draft if draft.since == push["since"] else None

    def _is_behind(self, push: Push) -> bool:
        draft = self._draft_of(push)
        return draft is not None and any(draft.sent[k] < n for k, n in push["saved"].items())

    def _delta(self, push: Push) -> Iterator[EventData]:
        if (draft := self._draft_of(push)) is None:
            return
        kind, offset = push["kind"], draft.sent[push["kind"]]
        if push["offset"] > offset:
            draft.held.append(push)
        elif text := push["text"][offset - push["offset"] :]:
            draft.sent[kind] += len(text)
            yield _live_event(kind, push, {"text": text, "offset": offset})


def _live_event(kind: str, push: Push, data: Push) -> EventData:
    at, turn, frame = timezone.now().isoformat(), push["turn"], push["frame"]
    return EventData(seq=None, type=f"{kind}.delta", turn=turn, frame=frame, at=at, data=data)


def _saved_outputs(session_id: UUID) -> list[Push]:
    return [output_push(call, call.output, 0) for call in sql.printing_calls(session_id)]


def _saved_drafts(session_id: UUID) -> list[Push]:
    frames = sql.drafting_frames(session_id)
    return [frame.draft | {"frame": str(frame.id), "turn": str(frame.turn_id)} for frame in frames]
