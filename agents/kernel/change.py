"""One transaction on one session, and the one place where events are written."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import connection, models, transaction
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import import_string

from agents.feeds import SESSIONS
from agents.kernel.wakeups import announce
from agents.models import Event, EventType, Frame, Runner, Session

# SQLite has one writer at a time, and those that find it busy sleep and poll. Queue here instead.
_sqlite_writer = threading.RLock()


class Fence(NamedTuple):
    """What a holder learns as it checks its lease."""

    wakes: int
    team_revision: int
    # An earlier run of this transaction reported an error, and may have committed even so.
    is_retry: bool


class Change:
    fence: Fence  # Only in the transactions of a lease.

    def __init__(self, session: Session) -> None:
        self.session = session
        self.now = timezone.now()
        self.events: list[Event] = []
        self.inserted: list[models.Model] = []
        # The runners that have more to do because of this change.
        self.woken: set[UUID] = set()

    def insert(self, *rows: models.Model) -> None:
        """The rows are all of one model."""
        if rows:
            type(rows[0])._default_manager.bulk_create(rows)
            self.inserted += rows

    def update(self, row: models.Model, **values: Any) -> None:
        for name, value in values.items():
            setattr(row, name, value)
        row.save(update_fields=values)

    def emit(
        self,
        type: EventType,
        data: Mapping[str, Any] | None = None,
        *,
        turn: UUID | None = None,
        frame: UUID | None = None,
        subject: UUID | None = None,
    ) -> None:
        self.session.last_seq += 1
        self.events.append(
            Event(
                session_id=self.session.id,
                seq=self.session.last_seq,
                type=type,
                turn_id=turn,
                frame_id=frame,
                at=self.now,
                subject_id=subject,
                data=data,
            )
        )

    def report(self, type: EventType, frame: Frame, data: Mapping[str, Any]) -> None:
        """Emit an event about a frame, in the turn that it is part of."""
        turn = None if frame.status == Frame.Status.IDLE else frame.turn_id
        self.emit(type, data, turn=turn, frame=frame.id)

    def notify(self, frame: Frame, code: str, message: str) -> None:
        self.report(EventType.NOTICE, frame, {"code": code, "message": message})

    def wake(self, runner_id: UUID) -> None:
        self.woken.add(runner_id)

    def after_commit(self, function: Callable[[], object]) -> None:
        transaction.on_commit(function)

    def _finish(self) -> None:
        session = self.session
        self.insert(*self.events)
        self.update(
            session,
            last_seq=session.last_seq,
            version=session.version + 1,
            updated_at=self.now if self.events else session.updated_at,
        )
        if self.inserted:
            for listener in _listeners():
                listener(self)
        if self.events:
            self.after_commit(lambda: SESSIONS.publish(session.id, {"seq": session.last_seq}))
        if self.woken:
            runners = Runner.objects.filter(id__in=self.woken)
            runners.update(wakes=models.F("wakes") + 1, due_at=Now())
            for runner_id, holder in runners.values_list("id", "holder"):
                self.after_commit(partial(announce, runner_id, held=bool(holder)))


@contextmanager
def open_change(session_id: UUID, *, skip_locked: bool = False) -> Iterator[Change]:
    """Lock the session. With ``skip_locked``, a session that is locked already does not exist."""
    # Inside a transaction this thread is SQLite's writer already, and must not wait for the queue.
    queued = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_writer if queued else nullcontext(), transaction.atomic():
        sessions = Session.objects.select_for_update(no_key=True, skip_locked=skip_locked)
        change = Change(sessions.get(id=session_id))
        yield change
        change._finish()


@cache
def _listeners() -> list[Callable[[Change], None]]:
    """Each is called inside the transaction, once its events and other rows are written."""
    return [import_string(name) for name in settings.EVENT_LISTENERS]
