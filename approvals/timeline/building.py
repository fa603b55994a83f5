"""A turn's spans in the order of its frames, and where its time went."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from agents.models import Turn
from approvals.timeline.reading import Reading
from approvals.timeline.spans import Activity, Kind, Span


@dataclass(frozen=True, slots=True)
class Timeline:
    turn: Turn
    # Each frame is followed by what happened in it, in order of time.
    spans: list[Span]
    # The turn's end, or how far it has been read.
    until: datetime
    truncated: bool
    # They add up to the time from the turn's creation to ``until``.
    seconds: dict[Activity, float]

    @property
    def total_seconds(self) -> float:
        return sum(self.seconds.values())

    @property
    def is_open(self) -> bool:
        return any(span.open for span in self.spans)

    @property
    def seconds_of_tasks_afterwards(self) -> float:
        ends = (span.end for span in self.spans if span.activity == Activity.TASKS)
        return (max([self.until, *ends]) - self.until).total_seconds()


def timeline_of(turn: Turn) -> Timeline:
    reading = Reading(turn)
    spans = nest(reading.spans())
    end = turn.ended_at or reading.now
    until = max(turn.created_at, min(end, reading.horizon or end))
    seconds = apportion(spans, turn.created_at, until)
    return Timeline(turn, spans, until, reading.horizon is not None, seconds)


def nest(spans: Iterable[Span]) -> list[Span]:
    beneath: dict[str, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: (span.start, span.kind == Kind.FRAME)):
        beneath[str(span.frame or "")].append(span)

    def walk(frame_id: str, depth: int, background: bool) -> Iterator[Span]:
        for span in beneath.get(frame_id, ()):
            span.depth, span.background = depth, background or span.background
            yield span
            if span.kind == Kind.FRAME:
                yield from walk(span.id, depth + 1, span.background)

    return list(walk("", 0, False))


def apportion(spans: Sequence[Span], start: datetime, end: datetime) -> dict[Activity, float]:
    """Each instant counts once. What a background task does counts only as a wait for that task."""
    changes: dict[datetime, list[tuple[Activity, int]]] = defaultdict(list, {start: [], end: []})
    tools = {span.id: span for span in spans if span.activity == Activity.TOOLS}

    def count(activity: Activity, since: datetime, until: datetime, by: int = 1) -> None:
        since, until = max(since, start), min(until, end)
        if since < until:
            changes[since].append((activity, by))
            changes[until].append((activity, -by))

    for span in spans:
        if span.activity and (span.activity == Activity.TASKS or not span.background):
            count(span.activity, span.start, span.end)
            # A tool that asks a question while it runs is idle until the answer.
            if tool := "call" in span.details and tools.get(span.details["call"]):
                count(Activity.TOOLS, max(span.start, tool.start), min(span.end, tool.end), -1)
    under_way: Counter[Activity] = Counter({Activity.OTHER: 1})
    spent = dict.fromkeys(Activity, timedelta())
    for at, following in pairwise(sorted(changes)):
        for activity, by in changes[at]:
            under_way[activity] += by
        spent[next(activity for activity in spent if under_way[activity] > 0)] += following - at
    return {activity: time.total_seconds() for activity, time in spent.items()}
