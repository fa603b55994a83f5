"""The kernel's metrics. Every label's values come from an enumeration in the code."""

from collections.abc import Iterable, Iterator

from django.db.models import Count, Min
from django.db.models.functions import Coalesce, Now
from django.utils import timezone
from prometheus_client import Counter, Histogram, Metric
from prometheus_client.core import GaugeMetricFamily

from agents.kernel.admission import claimable
from agents.models import Call, Outcome, Runner
from agents.providers.types import Failure
from agents.telemetry.endings import EndedModelCall, Endings

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320)
_UP_TO_A_DAY = (*_SECONDS, 900, 3600, 4 * 3600, 24 * 3600)


def _counter(name: str, meaning: str, label: str, values: Iterable[str]) -> Counter:
    counter = Counter(name, meaning, [label])
    for value in values:
        counter.labels(value)
    return counter


TURNS = _counter("signoff_turns", "Turns that ended.", "outcome", Outcome.values)
CALLS = _counter(
    "signoff_calls",
    "Tool calls that ended.",
    "status",
    [status for status in Call.Status.values if status not in Call.OPEN],
)
MODEL_CALLS = _counter(
    "signoff_model_calls", "Requests to models.", "result", ["ok", "interrupted", *Failure]
)
TOKENS = _counter(
    "signoff_tokens", "Tokens. Input includes cached.", "kind", ["input", "output", "cached"]
)
TURN_SECONDS = Histogram(
    "signoff_turn_seconds", "From a turn's start to its end, waits included.", buckets=_UP_TO_A_DAY
)
CALL_SECONDS = Histogram("signoff_call_seconds", "How long tool calls ran.", buckets=_SECONDS)
MODEL_CALL_SECONDS = Histogram(
    "signoff_model_call_seconds", "How long requests to models took.", buckets=_SECONDS
)
FIRST_TOKEN_SECONDS = Histogram(
    "signoff_first_token_seconds", "From a request to its first token.", buckets=_SECONDS
)


class MetricsSink:
    def record(self, endings: Endings) -> None:
        for model_call in endings.model_calls:
            _count_model_call(model_call)
        for call in endings.calls:
            CALLS.labels(call.status).inc()
            if call.started_at:
                CALL_SECONDS.observe((call.ended_at - call.started_at).total_seconds())
        for turn in endings.turns:
            TURN_SECONDS.observe((turn.ended_at - turn.started_at).total_seconds())
            TURNS.labels(turn.outcome).inc()

    def close(self) -> None:
        """Nothing is left to send: Prometheus comes for its figures."""


def _count_model_call(call: EndedModelCall) -> None:
    MODEL_CALLS.labels(call.error_code or "ok").inc()
    TOKENS.labels("input").inc(call.input_tokens or 0)
    TOKENS.labels("output").inc(call.output_tokens or 0)
    TOKENS.labels("cached").inc(call.cached_tokens or 0)
    if call.duration_ms is not None:
        MODEL_CALL_SECONDS.observe(call.duration_ms / 1000)
    if call.first_token_ms is not None:
        FIRST_TOKEN_SECONDS.observe(call.first_token_ms / 1000)


def site_gauges() -> Iterator[Metric]:
    due = claimable().aggregate(
        count=Count("id"), since=Min(Coalesce("lease_expires_at", "due_at"))
    )
    waited = (timezone.now() - due["since"]).total_seconds() if due["since"] else 0
    held = Runner.objects.filter(lease_expires_at__gte=Now()).count()
    yield GaugeMetricFamily("signoff_due_runners", "Runners that wait for a process.", due["count"])
    yield GaugeMetricFamily(
        "signoff_oldest_due_seconds", "How long the first of them has waited.", max(waited, 0)
    )
    yield GaugeMetricFamily("signoff_held_leases", "Runners that a process is running.", held)
