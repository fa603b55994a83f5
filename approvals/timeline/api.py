from typing import Annotated, Any

from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import access_turn
from agents.shapes import TurnData, show_id, show_turns
from approvals.timeline.building import timeline_of
from approvals.timeline.spans import Kind, Span
from signoff.api.hints import among
from signoff.api.operations import operation
from signoff.api.queries import Slicing
from signoff.api.views import ApiView


class StepData(TypedDict, extra_items=Any):  # type: ignore[call-arg]
    """It also has the details of its kind, such as a model call's tokens."""

    id: str
    kind: Annotated[str, among(Kind)]
    name: str | None
    status: str | None
    frame: str | None
    depth: int
    background: bool
    started_at: str
    ended_at: str | None
    """Null while it is open."""
    seconds: float


class TimelineData(TypedDict):
    results: list[StepData]
    next: str | None
    turn: TurnData
    until: str
    truncated: bool
    seconds: dict[str, float]
    """By activity, up to `until`."""
    count: int


class TurnTimeline(ApiView):
    @operation("get_timeline", TimelineData, query=Slicing)
    def get(self, request: Request, id: str) -> Response:
        """Get a turn's timeline.

        Its steps, and where its time went.
        """
        turn = access_turn(self.member, id)
        timeline = timeline_of(turn)
        return Response(
            {
                "turn": show_turns([turn])[0],
                "until": timeline.until.isoformat(),
                "truncated": timeline.truncated,
                "seconds": timeline.seconds,
                "count": len(timeline.spans),
                **self.slice(timeline.spans, _show),
            }
        )


def _show(span: Span) -> dict[str, Any]:
    return {
        "id": span.id,
        "kind": span.kind,
        "name": span.name or None,
        "status": span.status or None,
        "frame": show_id(span.frame),
        "depth": span.depth,
        "background": span.background,
        "started_at": span.start.isoformat(),
        "ended_at": None if span.open else span.end.isoformat(),
        "seconds": span.seconds,
        **span.details,
    }
