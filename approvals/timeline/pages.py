from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.access import access_turn
from agents.usage import usage_by_turn
from approvals.timeline.axis import Axis
from approvals.timeline.building import Timeline, timeline_of
from approvals.timeline.spans import Activity, Kind, Span
from signoff.accounts.access import member_required
from signoff.accounts.models import Member

PAGE_SPANS = 150
_THINNEST_BAR = 0.5  # Per cent.
# Each with its name and its ``data-series``.
_ACTIVITIES = {
    Activity.MODELS: ("Models", "1"),
    Activity.TOOLS: ("Tools", "3"),
    Activity.COMPACTION: ("Compaction", "4"),
    Activity.RETRIES: ("Waiting to retry", "6"),
    Activity.PEOPLE: ("Waiting for people", "2"),
    Activity.HELD: ("Held by a budget or a pause", "6"),
    Activity.TASKS: ("Waiting for tasks", "5"),
    Activity.QUEUED: ("Queued", "rest"),
    Activity.OTHER: ("Other", "rest"),
}


class Share(NamedTuple):
    name: str
    colour: str
    seconds: float
    share: float
    x: float
    width: float


class Row(NamedTuple):
    span: Span
    colour: str
    seconds_in: float
    x: float
    width: float
    # Of the part before a model's first token.
    silent_width: float

    @property
    def at_work(self) -> bool:
        return self.span.status == "running" or self.span.kind == Kind.COMPACTION

    @property
    def went_wrong(self) -> bool:
        return self.span.status not in (
            "",
            "succeeded",
            "completed",
            "approved",
            "answered",
            "done",
        )


@never_cache
@require_safe
@member_required
def turn_timeline(request: HttpRequest, member: Member, turn_id: str) -> HttpResponse:
    turn = access_turn(member, turn_id)
    timeline = timeline_of(turn)
    page = Paginator(timeline.spans, PAGE_SPANS).get_page(request.GET.get("page"))
    origin = turn.created_at
    axis = Axis(list(page), None if page.has_previous() else origin)
    context = {
        "turn": turn,
        "session": turn.session,
        "timeline": timeline,
        "usage": usage_by_turn([turn.id])[turn.id],
        "model_calls": sum(span.kind == Kind.MODEL_CALL for span in timeline.spans),
        "calls": sum(span.kind == Kind.CALL for span in timeline.spans),
        "shares": list(_shares(timeline)),
        "page": page,
        "axis": axis,
        "rows": [_row(span, axis, origin) for span in page],
    }
    return render(request, "timeline/turn.html", context)


def _shares(timeline: Timeline) -> Iterator[Share]:
    x = 0.0
    for activity, seconds in timeline.seconds.items():
        if seconds >= 0.001:
            share = seconds / timeline.total_seconds
            yield Share(*_ACTIVITIES[activity], seconds, share, x, 100 * share)
            x += 100 * share


def _row(span: Span, axis: Axis, origin: datetime) -> Row:
    x = min(axis.place(span.start), 100 - _THINNEST_BAR)
    first_token = span.start + timedelta(milliseconds=span.details.get("first_token_ms") or 0)
    default = Activity.OTHER if span.kind == Kind.FRAME else Activity.TOOLS
    return Row(
        span,
        colour=_ACTIVITIES[span.activity or default][1],
        seconds_in=max(0, (span.start - origin).total_seconds()),
        x=x,
        width=max(axis.place(span.end) - x, _THINNEST_BAR),
        silent_width=axis.place(first_token) - axis.place(span.start),
    )
