"""A frame's draft: the mark that a model is being asked, with its answer so far.

``streaming`` fills it in, and the transaction that stores the reply clears it.
"""

from agents import sql
from agents.kernel.change import Change
from agents.kernel.gate import Spender, gate
from agents.kernel.messages import add_message
from agents.models import EventType, Frame, Message, ModelCall


def open_draft(
    change: Change, frame: Frame, model: str, tokens: int, in_seconds: float = 0
) -> None:
    """So that a cancel or a recovery can tell that a request was under way."""
    asked_at = change.now.timestamp() + in_seconds
    # ``since`` comes first: ``sql.save_drafts`` looks for it there.
    draft = {"since": change.session.last_seq, "model": model, "asked_at": asked_at}
    change.update(frame, draft=draft | {"tokens": tokens, "text": "", "reasoning": ""})


def drop_draft(change: Change, frame: Frame) -> None:
    """If the request had been sent, the provider will never say what it used."""
    if frame.draft["asked_at"] <= change.now.timestamp():
        assert frame.turn is not None
        call = ModelCall(
            session_id=frame.session_id,
            turn_id=frame.turn_id,
            frame_id=frame.id,
            model=frame.draft["model"],
            error="interrupted",
            estimated_tokens=frame.draft["tokens"],
        )
        change.insert(call)
        spender = Spender(frame.turn.actor.username, frame.agent_path, frame.turn_id)
        gate().charge(change, spender, call)
    change.update(frame, draft=None)


def keep_draft(change: Change, frame: Frame) -> None:
    """The frame is ending in mid-answer. What it has said so far enters its history."""
    if not frame.draft:
        return
    text = frame.draft["text"]
    drop_draft(change, frame)
    if text.strip():
        position = sql.next_position(frame.id)
        add_message(change, frame, position, Message.Role.ASSISTANT, kind="interrupted", text=text)


def report_retry(
    change: Change, frame: Frame, code: str, message: str, model: str, in_seconds: float
) -> None:
    """Clients throw away the text that they have of the frame's answer."""
    data = {"code": code, "message": message, "model": model, "in_seconds": round(in_seconds, 3)}
    change.report(EventType.MODEL_RETRYING, frame, data)
