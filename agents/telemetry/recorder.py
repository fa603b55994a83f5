"""Carries word of what has ended from the kernel's transactions to the metrics and the spans.

A transaction only notes ids. A thread reads their rows in batches, so a round waits for no query
and no collector, and a fault here cannot reach it. What a killed process had noted is lost.
"""

import atexit
import logging
import threading
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Protocol

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from agents.kernel.change import Change
from agents.models import EventType, ModelCall
from agents.telemetry.endings import EndedRow, Endings, Kind, read_endings
from signoff.db.threads import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.5
_EXIT_SECONDS = 3
_BATCH_SIZE = 500
_BACKLOG_SIZE = 50_000


class Sink(Protocol):
    """``settings.TELEMETRY_SINKS`` names these. They are used on the recorder's thread only."""

    def record(self, endings: Endings) -> None: ...

    def close(self) -> None: ...


def note_endings(change: Change) -> None:
    rows = [
        EndedRow(Kind.MODEL_CALL, row.id, change.now)
        for row in change.inserted
        if isinstance(row, ModelCall)
    ]
    for event in change.events:
        if event.type == EventType.CALL_ENDED:
            rows.append(EndedRow(Kind.CALL, event.subject_id, event.at))
        elif event.type == EventType.FRAME_ENDED:
            rows.append(EndedRow(Kind.FRAME, event.frame_id, event.at))
        elif event.type == EventType.TURN_ENDED:
            rows.append(EndedRow(Kind.TURN, event.turn_id, event.at))
    if rows:
        change.after_commit(partial(_backlog.extend, rows))


def _record_until_exit() -> None:
    sinks: list[Sink] = [import_string(name)() for name in settings.TELEMETRY_SINKS]
    is_last = False
    while not is_last:
        is_last = _exiting.wait(PAUSE_SECONDS)
        try:
            with suppress(*DATABASE_TROUBLE):
                while _backlog:
                    _record_batch(sinks)
        except Exception:
            logger.exception("Some metrics and spans were lost.")
        finally:
            connection.close()
    for sink in sinks:
        sink.close()


def _record_batch(sinks: list[Sink]) -> None:
    rows = [_backlog.popleft() for _ in range(min(len(_backlog), _BATCH_SIZE))]
    try:
        endings = read_endings(rows)
    except DATABASE_TROUBLE:
        _backlog.extend(rows)
        raise
    for sink in sinks:
        sink.record(endings)


def _finish() -> None:
    _exiting.set()
    _thread.join(_EXIT_SECONDS)


# This module is imported only where a sink is configured, as the first transaction ends.
_backlog: deque[EndedRow] = deque(maxlen=_BACKLOG_SIZE)
_exiting = threading.Event()
_thread = threading.Thread(target=_record_until_exit, name="telemetry", daemon=True)
_thread.start()
atexit.register(_finish)
