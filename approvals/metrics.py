"""The inbox's gauges."""

from collections.abc import Iterator

from django.db.models import Count
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from approvals.models import Request


def site_gauges() -> Iterator[Metric]:
    pending = Request.objects.filter(status=Request.Status.PENDING)
    counts = dict(pending.values_list("kind").annotate(Count("id")))
    gauge = GaugeMetricFamily(
        "signoff_pending_requests", "Requests that wait for a person.", labels=["kind"]
    )
    for kind in Request.Kind.values:
        gauge.add_metric([kind], counts.get(kind, 0))
    yield gauge
