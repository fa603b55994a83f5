"""Adding to a frame's history."""

from typing import Any

from django.db.models import Max

from agents.kernel.change import Change
from agents.models import EventType, Frame, Mail, Message


def add_message(
    change: Change, frame: Frame, position: int, role: Message.Role, **fields: Any
) -> Message:
    assert frame.turn_id is not None
    message = Message(
        frame_id=frame.id,
        turn_id=frame.turn_id,
        position=position,
        role=role,
        created_at=change.now,
        **fields,
    )
    change.insert(message)
    change.emit(EventType.MESSAGE_ADDED, turn=frame.turn_id, frame=frame.id, subject=message.id)
    return message


def add_mail(change: Change, frame: Frame, position: int, mailbox: list[Mail]) -> list[Message]:
    """Move mail from the mailbox into the history."""
    if stored := [mail.id for mail in mailbox if not mail._state.adding]:
        Mail.objects.filter(id__in=stored).delete()
    return [
        add_message(
            change,
            frame,
            position + offset,
            Message.Role.TASK if mail.task_id else Message.Role.USER,
            id=mail.id,
            author_id=None if mail.task_id else mail.actor_id,
            task_id=mail.task_id,
            text=mail.text,
        )
        for offset, mail in enumerate(mailbox)
    ]


def next_position(frame: Frame) -> int:
    last: int = frame.messages.aggregate(last=Max("position", default=-1))["last"]
    return last + 1
