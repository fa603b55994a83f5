"""What Prometheus scrapes. Counters are this process's own, and gauges of the site are read."""

import hmac
from dataclasses import dataclass
from importlib import import_module

from django.conf import settings
from django.db import Error, connection
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    REGISTRY,
    Metric,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from signoff.errors import NotFound
from signoff.monitoring.watches import Watch
from signoff.web.problems import Unauthorized

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4

disable_created_metrics()  # type: ignore[no-untyped-call]


async def scrape(authorization: str, *, site_gauges: bool) -> bytes:
    _admit(authorization)
    # Their counters then stand at zero before the first turn, so that a rate sees that turn.
    for name in settings.METRIC_MODULES:
        import_module(name)
    metrics = list(REGISTRY.collect())
    if site_gauges:
        gauges = await _site_gauges.read()
        meaning = "Whether the gauges of the whole site could be read."
        metrics += [
            *(gauges or []),
            GaugeMetricFamily("signoff_database_up", meaning, gauges is not None),
        ]
    return generate_latest(_Collected(metrics))


def _admit(authorization: str) -> None:
    if not settings.METRICS_TOKEN:
        raise NotFound("address")
    scheme, _, token = authorization.strip().partition(" ")
    given = token.strip().encode(errors="replace") if scheme.lower() == "bearer" else b""
    if not hmac.compare_digest(given, settings.METRICS_TOKEN.encode()):
        raise Unauthorized(
            "invalid_token", "Send SIGNOFF_METRICS_TOKEN as `Authorization: Bearer TOKEN`."
        )


@dataclass
class _Collected(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def _read_site_gauges() -> list[Metric] | None:
    try:
        modules = map(import_module, settings.METRIC_MODULES)
        return [gauge for module in modules for gauge in module.site_gauges()]
    except Error:
        return None
    finally:
        connection.close()


_site_gauges = Watch(_read_site_gauges, silent=None, wait_seconds=2, silent_seconds=2)
