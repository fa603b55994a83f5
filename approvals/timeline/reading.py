"""A turn's spans, from its rows and events. No text of the conversation is read."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from agents.models import Call, Event, EventType, Frame, ModelCall, Turn
from agents.models.history import CALLER_PREFIX
from approvals.models import Request
from approvals.timeline.spans import Activity, Kind, Span

Row = TypeVar("Row", bound=Model)

MOST_ROWS = 10_000  # Of each table.
_PAIRS: dict[str, tuple[Kind, Activity, str]] = {
    EventType.COMPACTION_STARTED: (
        Kind.COMPACTION,
        Activity.COMPACTION,
        EventType.COMPACTION_ENDED,
    ),
    EventType.FRAME_HELD: (Kind.HOLD, Activity.HELD, EventType.FRAME_RESUMED),
}
_ENDINGS = [ending for _, _, ending in _PAIRS.values()]
_EVENTS = [*_PAIRS, *_ENDINGS, EventType.MODEL_RETRYING]
_OF_MODEL_CALL = (
    *("purpose", "first_token_ms", "duration_ms", "input_tokens", "output_tokens"),
    *("cached_tokens", "cache_miss", "cost", "error", "billable"),
)


class Reading:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._events = Event.objects.filter(session=turn.session_id, turn_id=turn.id)
        self.now = timezone.now()
        # In a turn with too many rows, the time up to which all of them have been read.
        self.horizon: datetime | None = None

    def spans(self) -> list[Span]:
        frames = list(self._frames())
        ends = {span.id: span.end for span in frames if not span.open}
        spans = [*frames, *self._model_calls(), *self._calls(), *self._requests()]
        for span in list(self._from_events()):
            span.end = min(span.end, ends.get(str(span.frame), span.end))  # A retry was cut short.
            spans.append(span)
        for span in spans:
            span.end = max(span.start, span.end)  # The times come from more than one clock.
        return [span for span in spans if not self.horizon or span.start <= self.horizon]

    def _frames(self) -> Iterator[Span]:
        turn = self._turn
        if self._events.filter(type=EventType.TURN_QUEUED).exists():
            end = turn.started_at or turn.ended_at
            queue = Span("queue", Kind.QUEUE, "", "", None, *self._times(turn.created_at, end))
            yield _with(queue, Activity.QUEUED, open=end is None)
        if turn.started_at is None:
            return
        ended = self._events.filter(type=EventType.FRAME_ENDED)
        ends: dict[UUID | None, datetime] = dict(ended.values_list("frame_id", "at"))
        frames = Frame.objects.filter(Q(id=turn.session_id) | Q(turn=turn.id)).order_by("id")
        for frame in frames.defer("todos", "loaded_tools"):
            if frame.is_root:
                start, end, status = turn.started_at, turn.ended_at, turn.outcome or turn.status
            else:
                start, end, status = frame.created_at, ends.get(frame.id), frame.outcome
            name, times = frame.agent_path[-1], self._times(start, end)
            status = status or Frame.Status.RUNNING
            span = Span(str(frame.id), Kind.FRAME, name, status, frame.parent_id, *times)
            span.background = frame.is_task
            title = "" if frame.is_root else frame.title
            yield _with(span, Activity.TASKS if frame.is_task else None, end is None, title=title)
            if end is None and frame.draft:
                yield from self._unanswered(frame)

    def _unanswered(self, frame: Frame) -> Iterator[Span]:
        asked_at = datetime.fromtimestamp(frame.draft["asked_at"], UTC)
        if asked_at <= self.now:
            id, name, times = f"{frame.id}:draft", frame.draft["model"], self._times(asked_at, None)
            span = Span(id, Kind.MODEL_CALL, name, "running", frame.id, *times)
            unknown = dict.fromkeys(_OF_MODEL_CALL) | {"purpose": ModelCall.Purpose.ROUND}
            yield _with(span, Activity.MODELS, True, **unknown)

    def _model_calls(self) -> Iterator[Span]:
        rows = ModelCall.objects.filter(turn=self._turn.id)
        for row in self._first(rows, "created_at", "id", "frame_id", "model", *_OF_MODEL_CALL):
            end = row["created_at"]
            start = end - timedelta(milliseconds=row["duration_ms"] or 0)
            status = "failed" if row["error"] else "succeeded"
            span = Span(
                str(row["id"]), Kind.MODEL_CALL, row["model"], status, row["frame_id"], start, end
            )
            details = {name: None if row[name] == "" else row[name] for name in _OF_MODEL_CALL}
            details["cost"] = None if row["cost"] is None else float(row["cost"])
            yield _with(span, _ACTIVITIES.get(row["purpose"], Activity.MODELS), False, **details)

    def _calls(self) -> Iterator[Span]:
        """One that ended without running is an instant. One that has yet to start is left out."""
        rows = Call.objects.filter(turn=self._turn.id).annotate(
            at=Coalesce("started_at", "ended_at")
        )
        columns = ("id", "frame", "tool", "status", "started_at", "ended_at", "deferred")
        for row in self._first(rows.filter(at__isnull=False), "at", *columns):
            times = self._times(row["at"], row["ended_at"])
            span = Span(str(row["id"]), Kind.CALL, row["tool"], row["status"], row["frame"], *times)
            awaits_others = row["deferred"] and not row["tool"].startswith(CALLER_PREFIX)
            activity = None if awaits_others else Activity.TOOLS
            yield _with(span, activity, row["ended_at"] is None, ran=row["started_at"] is not None)

    def _requests(self) -> Iterator[Span]:
        """Nothing waits for an unknown outcome to be looked into."""
        rows = Request.objects.filter(turn=self._turn.id).exclude(kind=Request.Kind.UNKNOWN)
        columns = ("id", "frame", "kind", "status", "updated_at", "call", "call__tool", "rules")
        for row in self._first(rows, "created_at", *columns, "settled_by__username"):
            pending = row["status"] == Request.Status.PENDING
            times = self._times(row["created_at"], None if pending else row["updated_at"])
            id, name = str(row["id"]), row["call__tool"] or ""
            span = Span(id, Kind.REQUEST, name, row["status"], row["frame"], *times)
            yield _with(
                span,
                Activity.PEOPLE,
                pending,
                request=row["kind"],
                call=row["call"] and str(row["call"]),
                rules=row["rules"],
                settled_by=row["settled_by__username"],
            )

    def _from_events(self) -> Iterator[Span]:
        events = self._events.filter(type__in=_EVENTS)
        awaited: dict[tuple[UUID, str], Span] = {}
        for event in self._first(events, "at", "seq", "type", "frame_id", "data", order="seq"):
            id, type, frame = f"event:{event['seq']}", event["type"], event["frame_id"]
            at, data = event["at"], event["data"]
            if type == EventType.MODEL_RETRYING:
                end = at + timedelta(seconds=data["in_seconds"])
                span = Span(id, Kind.RETRY, data["model"], "", frame, at, min(end, self.now))
                yield _with(span, Activity.RETRIES, error=data["code"], message=data["message"])
            elif type in _ENDINGS and (begun := awaited.pop((frame, type), None)):
                begun.end, begun.open = at, False
                if begun.kind == Kind.COMPACTION:
                    begun.status = data["status"]
                    begun.details["tokens_after"] = data.get("tokens_after")
            elif type in _PAIRS and (frame, _PAIRS[type][2]) not in awaited:
                kind, activity, ending = _PAIRS[type]
                span = awaited[frame, ending] = Span(id, kind, "", "", frame, at, self.now)
                yield _with(span, activity, True, **_cause(kind, data))

    def _first(
        self, rows: QuerySet[Row], time: str, *columns: str, order: str = "id"
    ) -> list[dict[str, Any]]:
        found = list(rows.order_by(time, order).values(time, *columns)[: MOST_ROWS + 1])
        if len(found) > MOST_ROWS:
            del found[MOST_ROWS:]
            self.horizon = min(self.horizon or self.now, found[-1][time])
        return found

    def _times(self, start: datetime, end: datetime | None) -> tuple[datetime, datetime]:
        return start, end or self.now


# A tool's own request to a model is part of that tool's time.
_ACTIVITIES: dict[str, Activity | None] = {
    ModelCall.Purpose.SUMMARY: Activity.COMPACTION,
    ModelCall.Purpose.TOOL: None,
}


def _with(span: Span, activity: Activity | None, open: bool = False, **details: Any) -> Span:
    span.activity, span.open, span.details = activity, open, details
    return span


def _cause(kind: Kind, data: dict[str, Any]) -> dict[str, Any]:
    if kind == Kind.HOLD:
        return {"message": data["hold"]["message"]}
    return {"reason": data["reason"], "tokens_before": data["tokens"], "tokens_after": None}
