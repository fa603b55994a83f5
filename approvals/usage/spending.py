"""What models have used, read from the budgets' ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet, Sum

from approvals.budgets.ledger import FIGURES, Used
from approvals.models import Spend
from approvals.usage.selection import Selection

DIMENSIONS = ("user", "agent", "model")
_USER = "user:"


class Figures(NamedTuple):
    """Sums of the ledger's ``FIGURES``. What is derived from them is None where it is unknown."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    unreported: int = 0
    budgeted_tokens: int = 0
    nanodollars: int = 0
    unpriced: int = 0

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def tokens(self) -> int | None:
        if self.unreported and self.unreported == self.model_calls:
            return None
        return self.input_tokens + self.output_tokens

    @property
    def estimated_tokens(self) -> int:
        """What budgets count in place of the unreported prompts."""
        return self.budgeted_tokens - self.input_tokens - self.output_tokens

    @property
    def cost(self) -> Decimal | None:
        if self.unpriced and not self.nanodollars:
            return None
        return Used(nanodollars=self.nanodollars).cost

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cached_tokens / self.input_tokens if self.input_tokens else None


@dataclass(frozen=True, slots=True)
class Spending:
    total: Figures
    # By dimension, then by name. The costliest come first.
    breakdowns: dict[str, dict[str, Figures]]
    # Every day of the period, by the names of the dimension ``by``.
    by: str
    days: dict[date, dict[str, Figures]]
    # Model calls by the cause that ``agents.context.cache`` found, the commonest first.
    cache_misses: dict[str, int]


def read_spending(selection: Selection, by: str) -> Spending:
    rows = _rows(selection)
    parts: dict[str, dict[str, list[Figures]]] = {name: defaultdict(list) for name in DIMENSIONS}
    for names, figures in _sums(rows, DIMENSIONS):
        for dimension, name in zip(DIMENSIONS, names, strict=True):
            parts[dimension][name].append(figures)
    breakdowns = {dimension: _ranked(named) for dimension, named in parts.items()}
    days: dict[date, dict[str, Figures]] = {day: {} for day in selection.days}
    for (day, name), figures in _sums(rows, ("day", by)):
        days[day][name] = figures
    misses = rows.exclude(cache_miss="").values_list("cache_miss").annotate(Sum("model_calls"))
    causes = dict(Counter(dict(misses.order_by("cache_miss"))).most_common())
    return Spending(Figures.total(breakdowns[by].values()), breakdowns, by, days, causes)


def items_of(selection: Selection) -> list[tuple[list[Any], Figures]]:
    """For each day, user, agent and model, in that order."""
    return sorted(_sums(_rows(selection), ("day", *DIMENSIONS)))


def _rows(selection: Selection) -> QuerySet[Spend]:
    filters = dict(selection.filters)
    if "user" in filters:
        filters["account"] = _USER + filters.pop("user")
    rows = Spend.objects.filter(
        team=selection.team_id, day__range=(selection.since, selection.until), **filters
    )
    return rows.exclude(model="")  # Only the users' accounts are itemised.


def _sums(rows: QuerySet[Spend], keys: Sequence[str]) -> Iterator[tuple[list[Any], Figures]]:
    columns = ["account" if key == "user" else key for key in keys]
    for row in rows.values_list(*columns).annotate(*(Sum(figure) for figure in FIGURES)):
        names = list(row[: len(keys)])
        if "user" in keys:
            names[keys.index("user")] = names[keys.index("user")].removeprefix(_USER)
        yield names, Figures(*row[len(keys) :])


def _ranked(parts: dict[str, list[Figures]]) -> dict[str, Figures]:
    totals = {name: Figures.total(parts[name]) for name in sorted(parts)}
    return dict(
        sorted(totals.items(), key=lambda each: (-each[1].nanodollars, -each[1].budgeted_tokens))
    )
