"""Stacked bars by day. Places are percentages, so a chart stretches while its text does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil
from typing import NamedTuple

from approvals.usage import wording
from approvals.usage.scales import lasting, round_step, time_step
from approvals.usage.spending import Figures, Spending
from approvals.usage.waiting import Waiting, Waits

COLOURS = 6
_MOST_LINES = 4
_MOST_DATES = 4
_WIDEST_BAR = 8.0


class Series(NamedTuple):
    name: str
    # A ``data-series`` of chart.css.
    colour: str


class Day(NamedTuple):
    day: date
    # One for each series, from the bottom.
    heights: Sequence[float]
    # One for each of the table's columns. A day with nothing has none.
    cells: Sequence[str]
    incomplete: bool = False


class Piece(NamedTuple):
    colour: str
    y: float
    height: float


class Bar(NamedTuple):
    day: Day
    x: float
    middle: float
    top: float
    pieces: list[Piece]
    tip: str


@dataclass(frozen=True, slots=True)
class Chart:
    series: Sequence[Series]
    columns: Sequence[str]
    bars: list[Bar]
    bar_width: float
    lines: list[tuple[float, str]]
    dates: list[tuple[float, date]]

    @property
    def incomplete(self) -> bool:
        return any(bar.day.incomplete for bar in self.bars)


class Measure(NamedTuple):
    amount: Callable[[Figures], float]
    missing: Callable[[Figures], int]
    in_words: Callable[[Figures], str]
    on_axis: Callable[[float], str]


def _dollars_on_axis(amount: float) -> str:
    if amount >= 1 or not amount:
        return f"${wording.compact(amount)}" if amount % 1 == 0 else f"${amount:.2f}"
    return f"${amount:.9f}".rstrip("0").ljust(5, "0")


MEASURES = {
    "cost": Measure(
        lambda f: float(f.cost or 0), lambda f: f.unpriced, wording.cost, _dollars_on_axis
    ),
    "tokens": Measure(
        lambda f: f.tokens or 0, lambda f: f.unreported, wording.tokens, wording.compact
    ),
}


def spending_chart(spending: Spending, measure: Measure) -> Chart:
    totals = spending.breakdowns[spending.by]
    names = sorted(totals, key=lambda name: -measure.amount(totals[name]))
    series = [Series(name, str(n)) for n, name in enumerate(names[:COLOURS], 1)]
    groups = [[name] for name in names[:COLOURS]]
    if rest := names[COLOURS:]:
        series.append(Series(rest[0] if len(rest) == 1 else f"{len(rest)} others", "rest"))
        groups.append(rest)

    def day_of(day: date, parts: dict[str, Figures]) -> Day:
        stack = [Figures.total(parts[name] for name in group if name in parts) for group in groups]
        total = Figures.total(stack)
        cells = [measure.in_words(each) if each.model_calls else "" for each in (total, *stack)]
        heights = [measure.amount(each) for each in stack]
        return Day(day, heights, cells if parts else (), bool(measure.missing(total)))

    days = [day_of(day, parts) for day, parts in spending.days.items()]
    columns = ["Total", *(each.name for each in series)]
    return _draw(series, columns, days, round_step, measure.on_axis)


def waiting_chart(waiting: Waiting) -> Chart:
    def day_of(day: date, waits: Waits) -> Day:
        median, p90 = waits.median_seconds or 0, waits.p90_seconds or 0
        times = [lasting(median), lasting(p90)] if waits.milliseconds else ["", ""]
        return Day(day, (median, p90 - median), [*times, f"{waits.count:,}"] if waits.count else ())

    series = [Series("Median", "1"), Series("90th percentile", "pale")]
    days = [day_of(day, waits) for day, waits in waiting.days.items()]
    columns = [*(each.name for each in series), "Approvals"]
    return _draw(series, columns, days, time_step, lambda time: lasting(time) if time else "0")


def _draw(
    series: Sequence[Series],
    columns: Sequence[str],
    days: Sequence[Day],
    step_for: Callable[[float], float],
    on_axis: Callable[[float], str],
) -> Chart:
    highest = max(sum(day.heights) for day in days)
    step = step_for(highest / _MOST_LINES) if highest else 1
    steps = ceil(round(highest / step, 6))
    scale, slot = 100 / (step * steps or 1), 100 / len(days)
    width = min(slot * 0.75, _WIDEST_BAR)

    def bar_of(day: Day, middle: float) -> Bar:
        top, pieces = 100.0, []
        for each, height in zip(series, day.heights, strict=True):
            if height:
                top -= height * scale
                pieces.append(Piece(each.colour, top, height * scale))
        facts = (f"{name}: {cell}" for name, cell in zip(columns, day.cells, strict=True) if cell)
        return Bar(day, middle - width / 2, middle, top, pieces, "\n".join(facts))

    places = [(slot * (n + 0.5), day) for n, day in enumerate(days)]
    every = ceil(len(days) / _MOST_DATES)
    return Chart(
        series,
        columns,
        [bar_of(day, middle) for middle, day in places if day.cells],
        width,
        [(100 - n * step * scale, on_axis(round(n * step, 9))) for n in range(steps + 1)],
        [(middle, day.day) for middle, day in places[every // 2 :: every]],
    )
