"""How much of its model's window a session fills, and what it has cost."""

from dataclasses import dataclass
from math import ceil

from django.db.models import Count, Q, Sum

from agents.kernel.fitting import PREPARE_FROM
from agents.kernel.window import is_undercounted
from agents.model_choice import model_of
from agents.models import EventType, Frame, ModelCall, Session


@dataclass(frozen=True, slots=True)
class Gauges:
    # Zero before the first answer, and if the agent has no model.
    tokens: int
    window: int
    # US dollars, or None if no request has a known price.
    cost: float | None
    is_cost_partial: bool

    @property
    def percent(self) -> int:
        return min(ceil(100 * self.tokens / self.window), 100)

    @property
    def is_nearly_full(self) -> bool:
        return self.tokens >= self.window * PREPARE_FROM


def read_gauges(session: Session, root: Frame) -> Gauges:
    model = model_of(session)
    spent = session.model_calls.filter(billable=True).aggregate(
        known=Sum("cost"), unknown=Count("id", filter=Q(cost=None))
    )
    return Gauges(
        tokens=_tokens_in_context(session, root) if model else 0,
        window=model.context_window if model else 0,
        cost=None if spent["known"] is None else float(spent["known"]),
        is_cost_partial=spent["unknown"] > 0,
    )


def _tokens_in_context(session: Session, root: Frame) -> int:
    """As of the last answer, or of a compaction since."""
    rounds = session.model_calls.filter(frame_id=root.id, purpose=ModelCall.Purpose.ROUND, error="")
    last = rounds.filter(turn__rewound=False).order_by("id").last()
    if last is None:
        return 0
    if root.summary_id:
        ended = session.events.filter(type=EventType.COMPACTION_ENDED, frame_id=root.id)
        for data in ended.filter(at__gt=last.created_at).order_by("-seq").values_list("data"):
            if data[0].get("summary", {}).get("id") == str(root.summary_id):
                return int(data[0]["tokens_after"])
    counted = None if last.searches or is_undercounted(last) else last.input_tokens
    return (counted or last.estimated_tokens) + (last.output_tokens or 0)
