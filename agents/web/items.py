"""The items of a transcript: which event adds one, and which change it.

An item stands in one frame's list, at the seq of the event that added it. Requests and notices
stand in the root frame's list wherever they arose, so that no fold can hide them. The items of
turns that were rewound leave that list, for one inside the rewind's own item.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db.models import Q

from agents.models import Event, EventType


class Kind(StrEnum):
    """Each has a template in chat/items."""

    MESSAGE = "message"
    CALL = "call"
    COMPACTION = "compaction"
    REQUEST = "request"
    NOTICE = "notice"
    GOAL = "goal"
    ENDING = "ending"
    REWIND = "rewind"


_IN_OWN_FRAME: dict[str, Kind] = {
    EventType.MESSAGE_ADDED: Kind.MESSAGE,
    EventType.CALL_REQUESTED: Kind.CALL,
    EventType.COMPACTION_ENDED: Kind.COMPACTION,
    EventType.TURN_ENDED: Kind.ENDING,
}
_IN_ROOT_FRAME: dict[str, Kind] = {
    EventType.APPROVAL_REQUESTED: Kind.REQUEST,
    EventType.QUESTION_ASKED: Kind.REQUEST,
    EventType.UNKNOWN_REPORTED: Kind.REQUEST,
    EventType.TOP_UP_REQUESTED: Kind.REQUEST,
    EventType.NOTICE: Kind.NOTICE,
    EventType.SESSION_REWOUND: Kind.REWIND,
    EventType.GOAL_CHECKED: Kind.GOAL,
    EventType.GOAL_PAUSED: Kind.GOAL,
    EventType.GOAL_RESUMED: Kind.GOAL,
    EventType.GOAL_ACHIEVED: Kind.GOAL,
    EventType.GOAL_CLEARED: Kind.GOAL,
}


@dataclass(slots=True)
class Item:
    kind: Kind
    # The id of its row, or the seq of an event that has none.
    key: UUID | int
    # Names its list. None for an item that has only changed: it stays where the page has it.
    frame_id: UUID | str | None = None
    seq: int | None = None
    # What its template is given.
    context: dict[str, Any] = field(default_factory=dict)

    @property
    def attachments(self) -> list[dict[str, Any]]:
        row = self.context.get("message") or self.context.get("call")
        return (row and row.attachments) or []

    @property
    def template(self) -> str:
        return f"chat/items/_{self.kind}.html"


def adds_item_to(session_id: UUID, frame_ids: Collection[UUID]) -> Q:
    own = Q(type__in=list(_IN_OWN_FRAME), frame_id__in=frame_ids)
    return own | Q(type__in=list(_IN_ROOT_FRAME)) if session_id in frame_ids else own


def item_added_by(event: Event) -> Item | None:
    if kind := _IN_ROOT_FRAME.get(event.type):
        frame_id = event.session_id
    elif (kind := _IN_OWN_FRAME.get(event.type)) and event.frame_id:
        frame_id = event.frame_id
    else:  # Also the end of a turn that was withdrawn before it started.
        return None
    key = event.turn_id if kind == Kind.ENDING else event.subject_id
    return Item(
        kind, key or event.seq, frame_id, event.seq, {"type": event.type, "data": event.data}
    )


def items_changed_by(event: Event) -> list[Item]:
    subject = event.type.partition(".")[0]
    changed: list[tuple[Kind, UUID | None]] = []
    if subject == "call":
        changed.append((Kind.CALL, event.subject_id))
    elif subject in ("approval", "question", "unknown", "top_up"):
        changed.append((Kind.REQUEST, event.subject_id))
    elif event.type == EventType.TASK_ENDED:  # The usage of its turn is now complete.
        changed.append((Kind.ENDING, event.turn_id))
    if call_id := (event.data or {}).get("call"):
        changed.append((Kind.CALL, UUID(call_id)))
    return [Item(kind, key) for kind, key in changed if key]
