"""Long work on the database, in pieces that leave room for everyone else."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

_LONGEST_PAUSE_SECONDS = 0.5
_PURGED_AT_ONCE = 500
_one_at_a_time = threading.Lock()


@contextmanager
def batch() -> Iterator[None]:
    """A transaction that others of its kind follow at once."""
    with breather(), transaction.atomic():
        yield


@contextmanager
def breather() -> Iterator[None]:
    """SQLite has one writer, and whoever finds it busy polls.

    They would seldom hit the instant between two batches, so each is followed by a pause as long.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with _one_at_a_time:  # Or two long jobs would each fill the other's pauses.
        started = time.monotonic()
        yield
        time.sleep(min(time.monotonic() - started, _LONGEST_PAUSE_SECONDS))


def repeat_for(seconds: float, step: Callable[[], bool]) -> bool:
    """Call ``step`` while it says that there is more. Return whether time ran out first."""
    deadline = time.monotonic() + seconds
    while step():
        if time.monotonic() >= deadline:
            return True
    return False


def purge(rows: QuerySet[Any]) -> bool:
    """Delete one batch, so that no lock is held for long. Returns whether more may be left."""
    ids = list(rows.values_list("pk", flat=True)[:_PURGED_AT_ONCE])
    if ids:
        rows.filter(pk__in=ids).delete()
    return len(ids) == _PURGED_AT_ONCE
