"""Which due runners a process takes. One user's flood must not keep another user waiting."""

from collections import Counter
from collections.abc import Collection
from uuid import UUID

from django.conf import settings
from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import Coalesce, Now, RowNumber

from agents.models import Runner

# A turn may run for hours, so waiting for a place to come free is not enough. This share of the
# places is kept for users who have fewer than a handful in the process.
RESERVED_SHARE = 0.2
HANDFUL = 5


def open_places() -> int:
    """How many places anyone may take."""
    capacity: int = settings.WORKER_CAPACITY
    return capacity - int(capacity * RESERVED_SHARE)


def claimable() -> QuerySet[Runner]:
    """Runners that have work and no holder, or whose lease has run out."""
    return Runner.objects.filter(Q(holder="", due_at__lte=Now()) | Q(lease_expires_at__lt=Now()))


def due_runners(held: Collection[UUID], each: int) -> list[tuple[UUID, UUID]]:
    """With their owners, and the longest waiting ``each`` for each owner."""
    since = Coalesce("lease_expires_at", "due_at")
    place = Window(RowNumber(), partition_by=F("session__owner"), order_by=since)
    chosen = claimable().exclude(id__in=held).annotate(place=place).filter(place__lte=each)
    return list(chosen.order_by("place").values_list("id", "session__owner"))


def admit(due: list[tuple[UUID, UUID]], owners: list[UUID | None]) -> list[tuple[UUID, UUID]]:
    """Those with the fewest places go first. ``owners`` are those of the places now taken."""
    places = Counter(owners)
    ranked = []
    for runner_id, owner_id in due:
        places[owner_id] += 1
        ranked.append((places[owner_id], runner_id, owner_id))
    admitted: list[tuple[UUID, UUID]] = []
    for place, runner_id, owner_id in sorted(ranked, key=lambda entry: entry[0]):
        limit = settings.WORKER_CAPACITY if place <= HANDFUL else open_places()
        if len(owners) + len(admitted) < limit:
            admitted.append((runner_id, owner_id))
    return admitted
