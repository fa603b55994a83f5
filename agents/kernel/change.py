"""One transaction on one session, and the one place where events are written."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.utils.module_loading import import_string

from agents import sql
from agents.events.pushes import push_events
from agents.events.stored import EventData, show_event
from agents.kernel import faults
from agents.kernel.wakeups import announce
from agents.models import Event, EventType, Frame, Runner
from signoff.accounts.models import Via
from signoff.db.rows import Row, Statement, Writes, make, run

# SQLite has one writer at a time, and those that find it busy sleep and poll. Queue here instead.
_sqlite_writer = threading.RLock()


class Change:
    """Writes made through it are sent together: before the next query, or at its end."""

    def __init__(self, locked: sql.Locked) -> None:
        self.locked = locked
        self.session = locked.session
        self.now = locked.now
        self.events: list[Event] = []
        # The same events as clients see them.
        self.shown: list[EventData] = []
        self.inserted: list[models.Model] = []
        # The runners that have more to do because of this change.
        self.woken: set[UUID] = set()
        # An earlier run of this transaction reported an error, and may have committed even so.
        self.is_retry = False
        # If it is a person's decision, what they sent it with.
        self.via: Via | None = None
        self._at_hand: dict[tuple[type[models.Model], UUID], Any] = {}
        self._writes = Writes()
        self._last: list[Statement] = []
        self._changed = False
        self._peeking = False

    def insert(self, *rows: models.Model) -> None:
        for row in rows:
            self._writes.insert(row)
            self.inserted.append(row)
            self._changed = True

    def update(self, row: models.Model, **values: Any) -> None:
        self._writes.update(row, values)
        self._changed = True

    def keep(self, *rows: models.Model) -> None:
        """Spare the listeners a query for rows that are in memory anyway."""
        self._at_hand.update(((type(row), row.pk), row) for row in rows)

    def get(self, model: type[Row], row_id: UUID) -> Row:
        if (model, row_id) not in self._at_hand:
            self.keep(sql.get(model, row_id))
        row: Row = self._at_hand[model, row_id]
        return row

    def at_commit(self, *statements: Statement, first: bool = False) -> None:
        """For rows that a whole team writes to. They are locked only while the database commits.

        These statements travel with the ``COMMIT``, so a process that stalls cannot hold them.
        A budget's go ``first``, to keep the order of locks.
        """
        self._last = [*statements, *self._last] if first else [*self._last, *statements]

    def peek(self, query: Statement) -> list[tuple[Any, ...]]:
        """Run a query that this change's writes have no bearing on, without sending them first."""
        self._peeking = True
        try:
            return run(query)
        finally:
            self._peeking = False

    def emit(
        self,
        type: EventType,
        data: Mapping[str, Any],
        *,
        turn: UUID | None = None,
        frame: UUID | None = None,
        subject: UUID | None = None,
        in_subject: bool = False,
    ) -> None:
        """With ``in_subject``, the data is not stored again. Readers make it from that row."""
        self.session.last_seq += 1
        event = make(
            Event,
            session_id=self.session.id,
            seq=self.session.last_seq,
            type=type,
            turn_id=turn,
            frame_id=frame,
            at=self.now,
            subject_id=subject,
            data=None if in_subject else data,
        )
        self.insert(event)
        self.events.append(event)
        self.shown.append(show_event(event, event.data or data))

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

    def _before_query(self, execute: Callable[..., Any], *query: Any) -> Any:
        if not self._peeking:
            self._writes.flush()
        return execute(*query)

    def _finish(self) -> None:
        session = self.session
        if self.inserted:
            for listener in _listeners():
                listener(self)
        for runner in sql.by_id(Runner, self.woken).values():
            self.update(runner, wakes=runner.wakes + 1, due_at=self.now)
            self.after_commit(partial(announce, runner.id, held=bool(runner.holder)))
        if self.events:
            self.update(session, last_seq=session.last_seq, updated_at=self.now)
            self.after_commit(partial(push_events, session.id, self.shown))
        if self._changed:
            self.update(session, version=session.version + 1)


@contextmanager
def open_change(
    session_id: UUID, name: str, *, runner_id: UUID | None = None, skip_locked: bool = False
) -> Iterator[Change]:
    """Lock the session. With ``skip_locked``, a session that is locked already does not exist.

    ``name`` is that of the commit's fault points.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    outermost = not connection.in_atomic_block
    # Inside a transaction this thread is SQLite's writer already, and must not wait for the queue.
    queued = connection.vendor == "sqlite" and outermost
    with _sqlite_writer if queued else nullcontext(), transaction.atomic():
        faults.expect_commit(name)
        change = Change(sql.lock_session(session_id, runner_id, skip_locked=skip_locked))
        with connection.execute_wrapper(change._before_query):
            yield change
            change._finish()
        faults.reach(name, "before")
        change._writes.flush(*change._last, commit=outermost)


@cache
def _listeners() -> list[Callable[[Change], None]]:
    """Each is called inside the transaction, once its events and other rows are made."""
    return [import_string(name) for name in settings.EVENT_LISTENERS]
