"""Removing the rows of a deleted session, a batch to a transaction."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from agents.attachments.access import attached_in
from agents.attachments.forgetting import forget_unless_used
from agents.checkpoints.models import Checkpoint
from agents.models import Call, Frame, Message, Session
from agents.sending.models import Sending
from signoff.db.batches import batch

BATCH_ROWS = 500
# Events are small, and nothing refers to them.
_EVENTS_PER_ROW = 10


def shred_deleted() -> bool:
    """The chore, for a long session or one whose process died."""
    session_id = _deleted().values_list("id", flat=True).first()
    if session_id:
        shred(session_id)
    return session_id is not None


def shred(session_id: UUID) -> bool:
    """Return whether more is left."""
    found = _deleted().filter(id=session_id)
    if (session := found.first()) is None:
        return False
    if 0 < session.last_seq <= BATCH_ROWS * _EVENTS_PER_ROW:
        # Once, just before the last events go, and while the messages still name them.
        forget_unless_used(set(attached_in(session)))
    with batch():
        locked = found.select_for_update().filter(last_seq=session.last_seq).first()
        return locked is None or _drop_events(locked) or _drop_rows(locked)


def _deleted() -> QuerySet[Session]:
    return Session.objects.filter(deleted=True)


def _drop_events(session: Session) -> bool:
    """From the end, so that ``last_seq`` says how many are left. Return whether any are."""
    session.last_seq = max(session.last_seq - BATCH_ROWS * _EVENTS_PER_ROW, 0)
    session.events.filter(seq__gt=session.last_seq).delete()
    session.save(update_fields=["last_seq"])
    return session.last_seq > 0


def _drop_rows(session: Session) -> bool:
    """In an order in which no row takes many others with it."""
    called = list(session.frames.exclude(call=None).values_list("id", flat=True)[:BATCH_ROWS])
    Frame.objects.filter(id__in=called).update(call=None)
    room = BATCH_ROWS - len(called)
    tables: tuple[QuerySet[Any], ...] = (
        Checkpoint.objects.filter(call__frame__session=session),
        Call.objects.filter(frame__session=session),
        Message.objects.filter(frame__session=session),
        session.model_calls.all(),
        Sending.objects.filter(session=session),
        session.frames.exclude(id=session.id),
        session.turns.all(),
    )
    for rows in tables:
        if ids := list(rows.values_list("id", flat=True)[:room]):
            rows.model.objects.filter(id__in=ids).only("id").delete()
            room -= len(ids)
    if room:
        session.delete()
    return not room
