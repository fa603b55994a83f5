"""The rows of an outbox: adding, claiming and finishing them."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, ClassVar, TypeVar

from django.db import connection, models, transaction
from django.db.models import Q
from django.utils import timezone

from signoff.db.fields import CleanTextField
from signoff.db.rows import run
from signoff.ids import new_id
from signoff.outbox.wakeups import announce

SEND_SECONDS = 30
# Longer than a send may take, so that only the claim of a process that died runs out.
CLAIM_SECONDS = 2 * SEND_SECONDS
KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Backoff:
    attempts: int
    first_seconds: int
    longest_seconds: int

    def seconds_after(self, attempt: int) -> int:
        return min(self.first_seconds << (attempt - 1), self.longest_seconds)


class Outgoing(models.Model):
    # These waits add up to about a day.
    backoff: ClassVar[Backoff] = Backoff(attempts=21, first_seconds=15, longest_seconds=2 * 3600)

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"
        DROPPED = "dropped"  # It was no longer wanted when its time came.

    id = models.UUIDField(primary_key=True, default=new_id)
    # Names the receiver. Only a few rows of one lane are sent at once.
    lane = models.CharField(max_length=64)
    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    # While it is pending: the next attempt, or when the claim of the present one runs out.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    # Rises with each claim, so it also tells one claim from the next.
    attempts = models.PositiveSmallIntegerField(default=0)
    # Why the last attempt failed, or why the row was dropped. It is shown, and holds no secret.
    reason = CleanTextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        indexes = [
            models.Index(
                fields=["due_at"], condition=Q(due_at__isnull=False), name="%(class)s_due"
            ),
            models.Index(fields=["finished_at"], name="%(class)s_finished"),
        ]

    @property
    def is_under_way(self) -> bool:
        """Its first attempt has not ended, so a page that shows it is about to be out of date."""
        return self.status == self.Status.PENDING and not self.reason


Row = TypeVar("Row", bound=Outgoing)


def enqueue(rows: Sequence[Row]) -> None:
    """Call it in the transaction that makes them true."""
    if rows:
        type(rows[0])._default_manager.bulk_create(rows)
        transaction.on_commit(partial(announce, type(rows[0])))


def claim_next(table: type[Row], full_lanes: Collection[str]) -> Row | float | None:
    """The row that was due first, else the seconds until one is due, or None if none waits."""
    waiting = table._default_manager.filter(due_at__isnull=False).exclude(lane__in=full_lanes)
    row = waiting.order_by("due_at", "id").first()
    if row is None or row.due_at is None:
        return None
    now = _now()
    if row.due_at > now:
        return (row.due_at - now).total_seconds()
    if row.attempts >= row.backoff.attempts:
        finish(row, Outgoing.Status.FAILED, "The process stopped during the last attempt.")
        return 0.0
    until = now + timedelta(seconds=CLAIM_SECONDS)
    return row if _update(row, attempts=row.attempts + 1, due_at=until) else 0.0


def finish(row: Outgoing, status: Outgoing.Status, reason: str = "") -> None:
    _update(row, status=status, reason=reason, due_at=None, finished_at=_now())


def retry_later(row: Outgoing, reason: str, at_least_seconds: float = 0) -> None:
    if row.attempts >= row.backoff.attempts:
        finish(row, Outgoing.Status.FAILED, reason)
    else:
        own = row.backoff.seconds_after(row.attempts) * random.uniform(0.9, 1.1)
        wait = max(own, at_least_seconds)
        _update(row, reason=reason, due_at=_now() + timedelta(seconds=wait))


def hand_back(row: Outgoing) -> None:
    _update(row, due_at=_now())


def put_off(rows: "models.QuerySet[Row]", seconds: float) -> None:
    """Those that are due. One that is being sent is not, until its claim runs out."""
    now = _now()
    rows.filter(due_at__lte=now).update(due_at=now + timedelta(seconds=seconds))


def start_again(rows: "models.QuerySet[Row]") -> int:
    """Give them all their attempts anew. One that is under way then records no outcome."""
    transaction.on_commit(partial(announce, rows.model))
    fresh = {"status": Outgoing.Status.PENDING, "attempts": 0, "reason": "", "finished_at": None}
    return rows.update(**fresh, due_at=_now())


def _update(row: Outgoing, **values: Any) -> bool:
    """Of all who read the row as it is, one succeeds."""
    unchanged = type(row)._default_manager.filter(
        id=row.id, status=Outgoing.Status.PENDING, attempts=row.attempts, due_at=row.due_at
    )
    if not unchanged.update(**values):
        return False
    for name, value in values.items():
        setattr(row, name, value)
    return True


def _now() -> datetime:
    """By the database's clock, so that the clocks of a cluster's machines need not agree."""
    if connection.vendor != "postgresql":
        return timezone.now()
    now: datetime = run(("SELECT clock_timestamp()", ()))[0][0]
    return now
