"""Erasing what entries say, while the chain over their digests stays whole."""

import json
from collections.abc import Sequence
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Q, QuerySet, TextChoices
from typing_extensions import TypedDict

from signoff.accounts.models import Team, User
from signoff.audit import chain, trail
from signoff.audit.models import Entry
from signoff.db.batches import batch

BATCH_ENTRIES = 1000


class Reason(TextChoices):
    COMMAND = "command", "on the operator's command"
    RETENTION = "retention", "at the end of the team's retention period"
    PERSON = "person", "with a person's data"


class ErasureData(TypedDict):
    seq: int
    """Of the entry that records the erasure."""
    at: str
    reason: str
    """`command`, `retention` or `person`."""
    entries: list[int]


def entries_of_person(team: Team, username: str) -> QuerySet[Entry]:
    """What they did, and what was done to their account. The account itself may be gone."""
    entries = Entry.objects.filter(team_id=team.id)
    ids = {
        *User.objects.filter(username=username).values_list("id", flat=True),
        *entries.filter(actor_name=username).values_list("actor_id", flat=True).distinct(),
    }
    return erasable(team, Q(actor_id__in=ids) | Q(subject__in=ids))


def entries_about(team: Team, subject: UUID) -> QuerySet[Entry]:
    return erasable(team, Q(subject=subject))


def erase(team: Team, entries: QuerySet[Entry]) -> int:
    """On the operator's command. Return how many were erased."""
    count = after = 0
    while seqs := erase_some(team, entries.filter(seq__gt=after), Reason.COMMAND):
        count, after = count + len(seqs), seqs[-1]
    return count


def erase_some(team: Team, entries: QuerySet[Entry], reason: Reason) -> list[int]:
    """Erase the first batch, and record that. A verifier accepts no empty entry without it."""
    # The search may be long, and so holds no lock.
    found = list(entries.order_by("seq").values_list("seq", flat=True)[:BATCH_ENTRIES])
    if not found:
        return []
    with batch():
        still = erasable(team, Q(seq__in=found)).order_by("seq").select_for_update()
        if seqs := list(still.values_list("seq", flat=True)):
            Entry.objects.filter(team_id=team.id, seq__in=seqs).update(
                salt=None, actor_id=None, actor_name=None, content=None
            )
            content = {"entries": seqs, "reason": reason.value}
            trail.record(team.id, chain.ERASURE, content, subject=team.id)
    return found


def erasures_of(entries: Sequence[Entry]) -> list[ErasureData]:
    """When and why those of one team's entries were erased that have been."""
    if not (erased := {entry.seq for entry in entries if entry.is_erased}):
        return []
    listing = reduce(or_, (Q(content__contains=str(seq)) for seq in erased))
    records = Entry.objects.filter(listing, subject=entries[0].team_id, type=chain.ERASURE)
    found = []
    for record in sorted(records, key=lambda record: record.seq):
        content = json.loads(record.content or "")
        if seqs := sorted(erased.intersection(content["entries"])):
            at, reason = chain.show_time(record.at), content["reason"]
            found.append(ErasureData(seq=record.seq, at=at, reason=reason, entries=seqs))
    return found


def erasable(team: Team, condition: Q) -> QuerySet[Entry]:
    """The records of erasures stay: they name nobody, and a verifier needs them."""
    entries = Entry.objects.filter(condition, team_id=team.id, content__isnull=False)
    return entries.exclude(type=chain.ERASURE)
