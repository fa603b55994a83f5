"""A fork's first events, which tell of the copied rows as the origin's told of its own.

The transcript, a rewind and an erasure all go by events. These are stored without a ``Change``,
so no listener takes them for news: nothing is audited, announced or measured a second time.
"""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from agents.forking.choosing import Choice
from agents.forking.copying import Copies
from agents.models import Event, EventType
from agents.shapes import show_id, show_summary
from agents.usage import no_usage
from signoff.db.rows import make

# The codes of the notices that stand in for an approval's card. Each names a `call` and a `user`.
APPROVED, REJECTED, EDITED = "call_approved", "call_rejected", "call_edited"

_OF_ROWS = (
    EventType.MESSAGE_ADDED,
    *(EventType.CALL_REQUESTED, EventType.CALL_STARTED, EventType.CALL_ENDED),
)
_RETOLD = (
    *_OF_ROWS,
    *(EventType.TURN_STARTED, EventType.TURN_ENDED, EventType.COMPACTION_ENDED),
    *(EventType.TODOS_UPDATED, EventType.SCRATCHPAD_UPDATED, EventType.PLAN_UPDATED),
    *(EventType.APPROVAL_RESOLVED, EventType.NOTICE),
)

Told = tuple[str, Mapping[str, Any] | None]


def retell(choice: Choice, copies: Copies, fork_id: UUID) -> list[Event]:
    events: list[Event] = []
    for event in choice.events.filter(type__in=_RETOLD).iterator():
        # Every frame writes in the one scratchpad.
        if event.frame_id != choice.origin.id and event.type != EventType.SCRATCHPAD_UPDATED:
            continue
        for type, data in _tell(event, copies):
            copy = make(
                Event,
                session_id=fork_id,
                seq=len(events) + 1,
                type=type,
                turn_id=copies.id_of(event.turn_id),
                frame_id=fork_id,
                at=event.at,
                subject_id=copies.id_of(event.subject_id),
                data=data,
            )
            events.append(copy)
    return events


def _tell(event: Event, copies: Copies) -> Iterator[Told]:
    type, data = event.type, event.data
    if type == EventType.COMPACTION_ENDED:
        if "summary" in data and (summary := copies.summaries.get(UUID(data["summary"]["id"]))):
            yield type, data | {"summary": show_summary(summary)}
    elif event.turn_id is None or (turn := copies.turns.get(event.turn_id)) is None:
        return
    elif type in (EventType.TURN_STARTED, EventType.TURN_ENDED):
        ids = {"id": turn.id, "session": turn.session_id, "continues": turn.continues}
        shown = {name: show_id(id) for name, id in (ids | {"copy_of": turn.copy_of}).items()}
        yield type, data | shown | {"usage": no_usage()}
    elif type == EventType.APPROVAL_RESOLVED:
        yield from _decided(data, copies)
    elif type == EventType.NOTICE and "call" in data:
        if call := copies.calls.get(UUID(data["call"])):
            yield type, data | {"call": str(call.id)}
    else:
        yield type, data


def _decided(approval: Mapping[str, Any], copies: Copies) -> Iterator[Told]:
    """An erasure finds by these the name and the note that a call holds of whoever decided it."""
    if (call := copies.calls.get(UUID(approval["call"]))) is None:
        return
    deeds = [(EDITED, name) for name in dict.fromkeys(call.edited_by)]
    if approval["status"] == "approved":
        votes = (vote for vote in approval["votes"] if vote["digest"] == approval["digest"])
        deeds += [(APPROVED, vote["user"]) for vote in votes]
    elif approval["status"] == "rejected" and approval["settled_by"]:
        deeds.append((REJECTED, approval["settled_by"]))
    for code, name in deeds:
        message = f"{name} {code.removeprefix('call_')} {call.tool} in the original session."
        data = {"code": code, "message": message, "call": str(call.id), "user": name}
        yield EventType.NOTICE, data
