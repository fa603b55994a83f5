"""A result that comes after its call has ended. The history has moved on, so a notice keeps it."""

from agents.kernel.change import Change
from agents.models import Call, EventType
from signoff.text import shorten

CODE = "late_result"
_QUOTED_CHARACTERS = 2000


def keep(change: Change, call: Call, status: Call.Status, text: str) -> None:
    if call.status == Call.Status.CANCELLED:
        how = "finished although it was stopped"
    else:
        how = "finished after its deadline"
    message = f"{call.tool} {how}. Its outcome was {status}: {shorten(text, _QUOTED_CHARACTERS)}"
    data = {"code": CODE, "message": message, "call": str(call.id)}
    data |= {"status": str(status), "result": text}
    change.emit(EventType.NOTICE, data, turn=call.turn_id, frame=call.frame_id, subject=call.id)


def has_one(change: Change, call: Call) -> bool:
    return change.session.events.filter(type=EventType.NOTICE, subject_id=call.id).exists()
