"""Erasing what entries say, while the chain over their digests stays whole."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from signoff.accounts.models import Team, User
from signoff.audit import chain, trail
from signoff.audit.models import Entry

BATCH_ENTRIES = 1000


def entries_of_person(team: Team, username: str) -> QuerySet[Entry]:
    """What they did, and what was done to their account. The account itself may be gone."""
    entries = Entry.objects.filter(team_id=team.id)
    ids = {
        *User.objects.filter(username=username).values_list("id", flat=True),
        *entries.filter(actor_name=username).values_list("actor_id", flat=True).distinct(),
    }
    return _erasable(team, Q(actor_id__in=ids) | Q(subject__in=ids))


def entries_about(team: Team, subject: UUID) -> QuerySet[Entry]:
    return _erasable(team, Q(subject=subject))


def erase(team: Team, entries: QuerySet[Entry]) -> int:
    """Return how many were erased.

    Each batch is recorded with it, and a verifier accepts no empty entry without that record.
    """
    count = after = 0
    while True:
        with transaction.atomic():
            batch = entries.filter(seq__gt=after).order_by("seq").select_for_update()
            seqs = list(batch.values_list("seq", flat=True)[:BATCH_ENTRIES])
            if not seqs:
                return count
            Entry.objects.filter(team_id=team.id, seq__in=seqs).update(
                salt=None, actor_id=None, actor_name=None, content=None
            )
            trail.record(team.id, chain.ERASURE, {"entries": seqs})
        count, after = count + len(seqs), seqs[-1]


def _erasable(team: Team, condition: Q) -> QuerySet[Entry]:
    return Entry.objects.filter(condition, team_id=team.id, content__isnull=False)
