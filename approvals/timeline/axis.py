"""A time axis on which long waits are folded, so that calls of milliseconds stay visible."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from math import floor
from typing import NamedTuple

from approvals.timeline.spans import Activity, Kind, Span
from approvals.usage.scales import lasting, time_step

# As percentages of the axis.
_FOLD_WIDTH = 8.0
_ALL_FOLDS_WIDTH = 32.0
_LABEL_WIDTH = 17.0
_SHORTEST_FOLD_SECONDS = 5
_WORK = (Activity.MODELS, Activity.TOOLS, Activity.COMPACTION)


class Gap(NamedTuple):
    """The time between two neighbouring starts or ends."""

    start: datetime
    end: datetime
    idle: bool

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


class Stretch(NamedTuple):
    start: datetime
    seconds: float
    x: float
    width: float
    folded: bool


class Label(NamedTuple):
    x: float
    text: str
    folded: bool = False

    @property
    def anchor(self) -> str:
        return "start" if self.x < 6 else "end" if self.x > 94 else "middle"


class Axis:
    def __init__(self, spans: Sequence[Span], origin: datetime | None) -> None:
        """Without an origin, it begins with the earliest span."""
        gaps = _gaps(spans, origin)
        folds = _choose_folds(gaps)
        unfolded = sum(gap.seconds for gap in gaps if gap not in folds)
        fold_width = min(_FOLD_WIDTH, _ALL_FOLDS_WIDTH / len(folds)) if folds else 0
        if not unfolded and folds:
            fold_width = 100 / len(folds)
        self._per_second = (100 - fold_width * len(folds)) / unfolded if unfolded else 0
        self._origin = origin
        self._stretches = list(self._lay_out(gaps, folds, fold_width))
        self._starts = [stretch.start for stretch in self._stretches]
        self.step_seconds = time_step(_LABEL_WIDTH / self._per_second) if unfolded else None
        self.folds = [stretch for stretch in self._stretches if stretch.folded]
        self.ticks = list(self._ticks())

    def place(self, time: datetime) -> float:
        if not self._stretches:
            return 0
        stretch = self._stretches[max(0, bisect_right(self._starts, time) - 1)]
        share = (time - stretch.start).total_seconds() / stretch.seconds
        return stretch.x + stretch.width * min(1, max(0, share))

    @property
    def labels(self) -> list[Label]:
        """As many as fit on a phone. The longest folds are named first."""
        longest = sorted(self.folds, key=lambda fold: -fold.seconds)
        folds = (Label(fold.x + fold.width / 2, lasting(fold.seconds), True) for fold in longest)
        kept: list[Label] = []
        for label in (*folds, *self.ticks):
            if all(abs(label.x - other.x) >= _LABEL_WIDTH for other in kept):
                kept.append(label)
        return sorted(kept)

    def _lay_out(self, gaps: list[Gap], folds: set[Gap], fold_width: float) -> Iterator[Stretch]:
        edges = {edge for fold in folds for edge in (fold.start, fold.end)}
        edges |= {gaps[0].start, gaps[-1].end} if gaps else set()
        folded, x = {fold.start for fold in folds}, 0.0
        for start, end in pairwise(sorted(edges)):
            seconds = (end - start).total_seconds()
            width = fold_width if start in folded else seconds * self._per_second
            yield Stretch(start, seconds, x, width, start in folded)
            x += width

    def _ticks(self) -> Iterator[Label]:
        """They count from the origin at first, and after a fold from that fold's end."""
        if not (step := self.step_seconds):
            return
        for stretch in (each for each in self._stretches if not each.folded):
            sign = "" if self._origin and not stretch.x else "+"
            for n in range(bool(sign), floor(stretch.seconds / step) + 1):
                x = self.place(stretch.start + timedelta(seconds=n * step))
                yield Label(x, sign + lasting(n * step) if n else "0")


def _gaps(spans: Sequence[Span], origin: datetime | None) -> list[Gap]:
    """A frame may reach far beyond the spans at hand, so frames count only if nothing else does."""
    changes: Counter[datetime] = Counter({origin: 0} if origin else {})
    for span in [span for span in spans if span.kind != Kind.FRAME] or spans:
        changes[span.start] += span.activity in _WORK
        changes[span.end] -= span.activity in _WORK
    gaps, at_work = [], 0
    for start, end in pairwise(sorted(changes)):
        at_work += changes[start]
        gaps.append(Gap(start, end, idle=not at_work))
    return gaps


def _choose_folds(gaps: Sequence[Gap]) -> set[Gap]:
    """Waits that are long against the work, and any single gap that dwarfs all the shorter ones."""
    shorter, dwarfing = 0.0, float("inf")
    for seconds in sorted(gap.seconds for gap in gaps if not gap.idle):
        if shorter and seconds > max(6 * _SHORTEST_FOLD_SECONDS, 10 * shorter):
            dwarfing = seconds
            break
        shorter += seconds
    long_wait = max(_SHORTEST_FOLD_SECONDS, shorter / 4)
    return {gap for gap in gaps if gap.seconds >= (long_wait if gap.idle else dwarfing)}
