"""The chores that enforce retention periods, and the lifetimes of short-lived sessions."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.deleting.actions import mark_deleted
from agents.deleting.shredding import shred
from agents.kernel.change import open_change
from agents.models import Session
from approvals.retention.models import Period
from approvals.retention.periods import audit_cutoff, expired_sessions, idle_sessions
from signoff.audit import erasing
from signoff.audit.models import Entry

SESSIONS_AT_ONCE = 20


def delete_due_sessions() -> bool:
    found = (
        (session_id, due, reason)
        for due, reason in _due_sessions()
        for session_id in due.values_list("id", flat=True)[:SESSIONS_AT_ONCE]
    )
    deleted = [_delete_if_still_due(*each) for each in list(islice(found, SESSIONS_AT_ONCE))]
    return len(deleted) == SESSIONS_AT_ONCE and any(deleted)


def erase_old_entries() -> bool:
    periods = Period.objects.filter(name=Period.Name.AUDIT).select_related("team")
    return any(map(_erase_next_entries, list(periods)))


def _due_sessions() -> Iterator[tuple[QuerySet[Session], str]]:
    now = timezone.now()
    yield expired_sessions(now), "expired"
    for period in Period.objects.filter(name=Period.Name.SESSIONS):
        yield idle_sessions(period.team_id, period.keep_for_seconds, now), "idle"


def _delete_if_still_due(session_id: UUID, due: QuerySet[Session], reason: str) -> bool:
    """A message that takes the lock first keeps the session. A later one finds it missing."""
    with suppress(Session.DoesNotExist):
        with open_change(session_id, "delete_session", skip_locked=True) as change:
            if not due.filter(id=session_id).exists():
                return False
            mark_deleted(change, None, reason)
        shred(session_id)
        return True
    return False


def _erase_next_entries(period: Period) -> bool:
    """It goes on from where it was, so that a long trail is not read again and again."""
    cutoff = audit_cutoff(period.keep_for_seconds, timezone.now())
    ahead = Entry.objects.filter(team_id=period.team_id, seq__gt=period.reached_seq)
    times = ahead.order_by("seq").values_list("seq", "at")[: erasing.BATCH_ENTRIES]
    if not (old := [seq for seq, _ in takewhile(lambda entry: entry[1] < cutoff, times)]):
        return False
    entries = erasing.erasable(period.team, Q(seq__range=(old[0], old[-1])))
    erasing.erase_some(period.team, entries, erasing.Reason.RETENTION)
    Period.objects.filter(id=period.id).update(reached_seq=old[-1])
    return True
