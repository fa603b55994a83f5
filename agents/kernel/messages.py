"""Adding to a frame's history."""

from typing import Any

from agents.kernel.change import Change
from agents.models import EventType, Frame, Mail, Message
from agents.shapes import show_message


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
    change.emit(
        EventType.MESSAGE_ADDED,
        show_message(message),
        turn=frame.turn_id,
        frame=frame.id,
        subject=message.id,
        in_subject=True,
    )
    return message


def add_mail(change: Change, frame: Frame, position: int, mailbox: list[Mail]) -> list[Message]:
    """Move mail from the mailbox into the history."""
    assert frame.turn is not None
    if stored := [mail.id for mail in mailbox if not mail._state.adding]:
        Mail.objects.filter(id__in=stored).delete()
    return [
        add_message(
            change,
            frame,
            position + offset,
            Message.Role.TASK if mail.task_id else Message.Role.USER,
            id=mail.id,
            author=None if mail.task_id else frame.turn.actor,
            task_id=mail.task_id,
            text=mail.text,
        )
        for offset, mail in enumerate(mailbox)
    ]
