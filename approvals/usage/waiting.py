"""How long approvals waited, and what came of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import QuerySet

from approvals.models import Request, Wait
from approvals.usage.selection import Selection

DIMENSIONS = ("tool", "rule", "agent", "user")
_DECIDED = (Request.Status.APPROVED.value, Request.Status.REJECTED.value)
OUTCOMES = (*_DECIDED, Request.Status.EXPIRED.value, Request.Status.CANCELLED.value)


@dataclass(slots=True)
class Waits:
    """The times are of those that people decided. One that expired says only what its limit was."""

    outcomes: Counter[str] = field(default_factory=Counter)
    # In ascending order.
    milliseconds: list[int] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self.outcomes.total()

    @property
    def median_seconds(self) -> float | None:
        return self._percentile(50)

    @property
    def p90_seconds(self) -> float | None:
        return self._percentile(90)

    def _percentile(self, percent: int) -> float | None:
        """By nearest rank, so it is a time that some approval did wait."""
        if not self.milliseconds:
            return None
        return self.milliseconds[(len(self.milliseconds) * percent - 1) // 100] / 1000


@dataclass(frozen=True, slots=True)
class Waiting:
    total: Waits
    # By dimension, then by name. Those with the most approvals come first.
    breakdowns: dict[str, dict[str, Waits]]
    days: dict[date, Waits]


def waits_of(selection: Selection) -> QuerySet[Wait]:
    period = (selection.since, selection.until)
    return Wait.objects.filter(team=selection.team_id, day__range=period, **selection.filters)


def read_waiting(selection: Selection) -> Waiting:
    total, days = Waits(), {day: Waits() for day in selection.days}
    named: dict[str, dict[str, Waits]] = {name: defaultdict(Waits) for name in DIMENSIONS}
    groups: list[dict[Any, Waits]] = [days, *named.values()]
    rows = waits_of(selection).values_list("milliseconds", "outcome", "day", *DIMENSIONS)
    for milliseconds, outcome, *keys in rows.order_by("milliseconds"):
        for waits in (total, *map(dict.__getitem__, groups, keys)):
            waits.outcomes[outcome] += 1
            if outcome in _DECIDED:
                waits.milliseconds.append(milliseconds)
    breakdowns = {
        dimension: dict(sorted(found.items(), key=lambda each: (-each[1].count, each[0])))
        for dimension, found in named.items()
    }
    return Waiting(total, breakdowns, days)
