"""Usage as programs see it. Null means unknown."""

from collections.abc import Callable, Mapping
from typing import Any, NotRequired, TypeVar

from typing_extensions import TypedDict

from approvals.usage.selection import Selection
from approvals.usage.spending import Figures, Spending
from approvals.usage.waiting import OUTCOMES, Waiting, Waits

T = TypeVar("T")


class FiguresData(TypedDict):
    model_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cache_hit_rate: float | None
    cost: float | None
    """US dollars."""
    unpriced: int
    """Model calls that are missing from the cost."""
    unreported: int
    """Model calls that are missing from the tokens."""
    estimated_tokens: int
    """What budgets count in place of the unreported prompts."""


class WaitsData(TypedDict):
    approvals: int
    outcomes: dict[str, int]
    median_seconds: float | None
    p90_seconds: float | None


class SelectionData(TypedDict):
    since: str
    until: str
    time_zone: str
    filters: dict[str, str]


class NamedFigures(FiguresData):
    name: str | None


class DailyFigures(FiguresData):
    """It has the one list that `by` names."""

    day: str
    users: NotRequired[list[NamedFigures]]
    agents: NotRequired[list[NamedFigures]]
    models: NotRequired[list[NamedFigures]]


class SpendingData(SelectionData):
    total: FiguresData
    days: list[DailyFigures]
    users: list[NamedFigures]
    agents: list[NamedFigures]
    models: list[NamedFigures]
    cache_misses: dict[str, int]


class NamedWaits(WaitsData):
    name: str | None


class DailyWaits(WaitsData):
    day: str


class WaitingData(SelectionData):
    total: WaitsData
    days: list[DailyWaits]
    tools: list[NamedWaits]
    rules: list[NamedWaits]
    agents: list[NamedWaits]
    users: list[NamedWaits]


def show_figures(figures: Figures) -> FiguresData:
    reported, cost = figures.tokens is not None, figures.cost
    return FiguresData(
        model_calls=figures.model_calls,
        input_tokens=figures.input_tokens if reported else None,
        output_tokens=figures.output_tokens if reported else None,
        cached_tokens=figures.cached_tokens if reported else None,
        cache_hit_rate=figures.cache_hit_rate,
        cost=None if cost is None else float(cost),
        unpriced=figures.unpriced,
        unreported=figures.unreported,
        estimated_tokens=figures.estimated_tokens,
    )


def show_waits(waits: Waits) -> WaitsData:
    return WaitsData(
        approvals=waits.count,
        outcomes={outcome: waits.outcomes[outcome] for outcome in OUTCOMES},
        median_seconds=waits.median_seconds,
        p90_seconds=waits.p90_seconds,
    )


def show_spending(selection: Selection, spending: Spending) -> dict[str, Any]:
    days = [
        {
            "day": day.isoformat(),
            **show_figures(Figures.total(parts.values())),
            f"{spending.by}s": _named(dict(sorted(parts.items())), show_figures),
        }
        for day, parts in spending.days.items()
    ]
    return _show_selection(selection) | {
        "total": show_figures(spending.total),
        "days": days,
        **{f"{key}s": _named(each, show_figures) for key, each in spending.breakdowns.items()},
        "cache_misses": spending.cache_misses,
    }


def show_waiting(selection: Selection, waiting: Waiting) -> dict[str, Any]:
    return _show_selection(selection) | {
        "total": show_waits(waiting.total),
        "days": [{"day": day.isoformat(), **show_waits(w)} for day, w in waiting.days.items()],
        **{f"{key}s": _named(each, show_waits) for key, each in waiting.breakdowns.items()},
    }


def _show_selection(selection: Selection) -> dict[str, Any]:
    return {
        "since": selection.since.isoformat(),
        "until": selection.until.isoformat(),
        "time_zone": "UTC",
        "filters": selection.filters,
    }


def _named(parts: Mapping[str, T], show: Callable[[T], Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{"name": name or None, **show(part)} for name, part in parts.items()]
