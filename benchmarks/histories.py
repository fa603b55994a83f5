"""Earlier conversation, stored as the kernel would have stored it, without running a model."""

from collections.abc import Sequence

from agents import sql
from agents.kernel.change import open_change
from agents.kernel.messages import add_message
from agents.models import Frame, Message, Session, Turn


def add_history(session: Session, messages: Sequence[tuple[str, str]]) -> int:
    """Each user message begins a turn. Returns the session's last seq."""
    with open_change(session.id, "add_history") as change:
        root = Frame.objects.get(id=session.id)
        for position, (role, text) in enumerate(messages, sql.next_position(root.id)):
            if role == Message.Role.USER:
                root.turn = Turn(
                    session=session,
                    actor=session.owner,
                    status="ended",
                    outcome="completed",
                    started_at=change.now,
                    ended_at=change.now,
                )
                change.insert(root.turn)
            author = session.owner if role == Message.Role.USER else None
            add_message(change, root, position, Message.Role(role), text=text, author=author)
        change.update(root, turn=root.turn)
    return change.session.last_seq
