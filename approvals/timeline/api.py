from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_turn
from agents.shapes import show_id, show_turns
from approvals.timeline.building import timeline_of
from approvals.timeline.spans import Span
from signoff.api.views import ApiView


class TurnTimeline(ApiView):
    def get(self, request: Request, id: str) -> Response:
        turn = access_turn(self.member, id)
        first = self.query_number("cursor", default=0)
        following = first + self.page_size
        timeline = timeline_of(turn)
        return Response(
            {
                "turn": show_turns([turn])[0],
                "until": timeline.until.isoformat(),
                "truncated": timeline.truncated,
                "seconds": timeline.seconds,
                "count": len(timeline.spans),
                "results": [_show(span) for span in timeline.spans[first:following]],
                "next": self.link(cursor=following) if following < len(timeline.spans) else None,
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
