"""Reading a session's stored events."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from typing_extensions import TypedDict

from agents import sql
from agents.models import Call, Event, EventType, Message
from agents.shapes import CallData, MessageData, show_call, show_id, show_message
from signoff.accounts.models import User
from signoff.errors import Invalid

MAX_SEQ = 2**31 - 1
_CALL_STATUS_AFTER: dict[str, str] = {
    EventType.CALL_REQUESTED: Call.Status.PENDING,
    EventType.CALL_STARTED: Call.Status.RUNNING,
    EventType.CALL_HANDED_OVER: Call.Status.RUNNING,
    EventType.CALL_RETRYING: Call.Status.PENDING,
}


class EventData(TypedDict):
    # None for a delta, which is live only.
    seq: int | None
    type: str
    turn: str | None
    frame: str | None
    at: str
    data: Mapping[str, Any]


def parse_seq(text: str, name: str) -> int:
    text = text.strip() or "0"
    if not (text.isdecimal() and len(text) <= 10 and int(text) <= MAX_SEQ):
        raise Invalid("invalid_parameter", f"{name}: This must be an event's seq.", field=name)
    return int(text)


def read_events(
    session_id: UUID, after: int, limit: int, up_to: int | None = None
) -> list[EventData]:
    last = after + limit if up_to is None else min(after + limit, up_to)
    return show_events(sql.events(session_id, after, last))


def show_events(events: Sequence[Event]) -> list[EventData]:
    messages, calls = _messages_of(events), sql.by_id(Call, _subjects(events, "call."))

    def data_of(event: Event) -> Mapping[str, Any]:
        if event.data is not None or event.subject_id is None:
            return event.data or {}
        if event.subject_id not in messages and event.subject_id not in calls:
            raise sql.SessionGone
        if event.type == EventType.MESSAGE_ADDED:
            return {**show_message(messages[event.subject_id]), "rewound": False}
        return _call_as_of(event, calls[event.subject_id])

    return [show_event(event, data_of(event)) for event in events]


def show_added_messages(events: Sequence[Event]) -> list[MessageData]:
    """As they are now, in the order of these ``message.added`` events."""
    messages = _messages_of(events)
    if len(messages) < len(events):
        raise sql.SessionGone
    return [show_message(messages[event.subject_id]) for event in events if event.subject_id]


def show_event(event: Event, data: Mapping[str, Any]) -> EventData:
    return EventData(
        seq=event.seq,
        type=event.type,
        turn=show_id(event.turn_id),
        frame=show_id(event.frame_id),
        at=event.at.isoformat(),
        data=data,
    )


def _messages_of(events: Sequence[Event]) -> dict[UUID, Message]:
    messages = sql.by_id(Message, _subjects(events, "message."))
    authors = sql.by_id(User, {m.author_id for m in messages.values() if m.author_id})
    for message in messages.values():
        message.author = authors[message.author_id] if message.author_id else None
    return messages


def _subjects(events: Sequence[Event], prefix: str) -> set[UUID]:
    return {e.subject_id for e in events if e.subject_id and e.type.startswith(prefix)}


def _call_as_of(event: Event, call: Call) -> CallData:
    """An event reads the same whenever it is read, though the call's row has moved on."""
    data = show_call(call)
    data["rewound"] = False
    if status := _CALL_STATUS_AFTER.get(event.type):
        started_at = event.at.isoformat() if status == Call.Status.RUNNING else None
        data.update({"status": status, "result": None, "started_at": started_at, "ended_at": None})
        data["attachments"] = []
        if event.type != EventType.CALL_HANDED_OVER:
            data.update({"idempotency_key": None, "expires_at": None})
    if event.type == EventType.CALL_REQUESTED and not call.carries_on:
        data.update({"arguments": call.original_arguments, "asked_arguments": None})
    return data
