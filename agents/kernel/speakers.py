"""Telling the model who said what, in a session where more than one person has spoken."""

from uuid import UUID

from agents import sql
from agents.context import texts
from agents.context.history import History
from agents.context.rendering import wrap
from agents.models import Frame, Turn
from signoff.accounts.models import User
from signoff.text import dump_json


def find_speakers(frame: Frame, turn: Turn, history: History) -> dict[UUID | None, str]:
    """Once for each turn: no other person's message can enter it."""
    if not frame.is_root:
        return {}
    ids = {turn.actor_id, *filter(None, (entry.message.author_id for entry in history.entries))}
    if history.summary:  # It may cover all that the others said.
        begun = Turn.objects.filter(session=frame.session_id, started_at__isnull=False)
        ids.update(begun.filter(rewound=False).values_list("actor", flat=True).distinct())
    return {key: _name(user) for key, user in sql.by_id(User, ids).items()} if len(ids) > 1 else {}


def whose_turn(turn: Turn, history: History) -> str:
    name = history.speakers.get(turn.actor_id)
    return wrap(texts.IN_COMPANY, dump_json(name)) if name else ""


def _name(user: User) -> str:
    """People choose their full names, so the username comes first."""
    return f"{user.username} ({name})" if (name := user.get_full_name()) else user.username
