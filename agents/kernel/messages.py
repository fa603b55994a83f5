"""Adding to a frame's history."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.module_loading import import_string

from agents.kernel.change import Change
from agents.models import Call, EventType, Frame, Mail, Message
from agents.shapes import show_call, show_message
from signoff.accounts.models import User
from signoff.db.rows import make


class Note(NamedTuple):
    kind: str
    text: str
    pinned: bool = False


def add_message(
    change: Change,
    frame: Frame,
    position: int,
    role: Message.Role,
    author: User | None = None,
    **fields: Any,
) -> Message:
    assert frame.turn_id is not None
    message = make(
        Message,
        frame_id=frame.id,
        turn_id=frame.turn_id,
        position=position,
        role=role,
        created_at=change.now,
        **fields,
    )
    if author:
        message.author = author
    change.insert(message)
    change.emit(
        EventType.MESSAGE_ADDED,
        show_message(message),
        turn=frame.turn_id,
        frame=frame.id,
        subject=message.id,
        in_subject=True,
    )
    return message


def add_calls(change: Change, *calls: Call) -> None:
    change.insert(*calls)
    for call in calls:
        emit_call(change, EventType.CALL_REQUESTED, call)


def emit_call(change: Change, type: EventType, call: Call) -> None:
    change.keep(call)
    change.emit(
        type,
        show_call(call),
        turn=call.turn_id,
        frame=call.frame_id,
        subject=call.id,
        in_subject=True,
    )


def add_mail(change: Change, frame: Frame, position: int, mailbox: list[Mail]) -> list[Message]:
    """Move mail from the mailbox into the history."""
    assert frame.turn is not None
    if stored := [mail.id for mail in mailbox if not mail._state.adding]:
        Mail.objects.filter(id__in=stored).delete()
    added = [
        add_message(
            change,
            frame,
            position + offset,
            Message.Role.TASK if mail.task_id else Message.Role.USER,
            id=mail.id,
            author=None if mail.task_id else frame.turn.actor,
            task_id=mail.task_id,
            kind=mail.kind,
            text=mail.text,
            attachments=mail.attachments,
        )
        for offset, mail in enumerate(mailbox)
    ]
    notes = [note for annotate in _annotators() for note in annotate(change, frame, added)]
    return added + [
        add_message(change, frame, place, Message.Role.NOTE, **note._asdict())
        for place, note in enumerate(notes, position + len(added))
    ]


@cache
def _annotators() -> list[Callable[[Change, Frame, Sequence[Message]], Iterable[Note]]]:
    """Each sees inputs as they enter the root frame, and may add notes for the model after them."""
    return [import_string(name) for name in settings.INPUT_ANNOTATORS]
