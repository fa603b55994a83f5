"""Usage as CSV, read a day at a time. An empty cell means unknown."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from approvals.usage import spending, waiting
from approvals.usage.selection import Selection
from approvals.usage.shapes import FiguresData, show_figures
from signoff.db import threads
from signoff.formats.spreadsheets import csv_head, csv_rows


class Sheet(NamedTuple):
    name: str
    columns: tuple[str, ...]
    rows: Callable[[Selection], Iterable[Iterable[object]]]

    async def parts(self, selection: Selection) -> AsyncIterator[str]:
        yield csv_head(self.columns)
        for day in selection.days:
            if part := await threads.read(self._read, replace(selection, since=day, until=day)):
                yield part

    def _read(self, selection: Selection) -> str:
        return csv_rows(self.rows(selection))


def _spent(selection: Selection) -> Iterator[Iterable[object]]:
    for names, figures in spending.items_of(selection):
        cost = None if figures.cost is None else f"{figures.cost:f}"  # Never with an exponent.
        yield *names, *{**show_figures(figures), "cost": cost}.values()


def _waited(selection: Selection) -> Iterator[Iterable[object]]:
    waits = waiting.waits_of(selection).order_by("id")
    for *cells, milliseconds in waits.values_list("day", *_OF_WAIT, "milliseconds"):
        yield *cells, milliseconds / 1000


_OF_WAIT = ("id", *waiting.DIMENSIONS, "outcome")
SPENDING = Sheet("usage", ("day_utc", *spending.DIMENSIONS, *FiguresData.__annotations__), _spent)
WAITING = Sheet("approvals", ("day_utc", *_OF_WAIT, "waited_seconds"), _waited)
