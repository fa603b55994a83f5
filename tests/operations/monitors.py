"""What stands beside a site in production: an orchestrator, Prometheus and a collector."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.site import Api
from tests.rig.waiting import wait_for

TOKEN = "a-token-for-the-metrics"


def readiness_becomes(url, http_status, status, **checks):
    """Wait for that answer, with at least those checks, and return all its checks."""

    def answered():
        with Api(url) as api:
            response = api.get("/readyz")
        body = response.json()
        matches = (response.status_code, body["status"]) == (http_status, status)
        return matches and checks.items() <= body["checks"].items() and body["checks"]

    return wait_for(answered, what=f"{url} to be {status} with {checks}")


def scrape(url):
    """Values by name, or by ``name:label``."""
    with Api(url, TOKEN) as api:
        response = api.get("/metrics")
    assert response.status_code == 200
    return {
        ":".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def metrics_become(url, expected):
    wait_for(lambda: expected.items() <= scrape(url).items(), what=f"{expected} at {url}")


@contextmanager
def collector():
    """An OTLP/HTTP receiver."""
    received = SimpleNamespace(spans=[], raw=b"")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/v1/traces":
                received.raw += body
                received.spans += _spans_in(ExportTraceServiceRequest.FromString(body))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        received.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield received
        finally:
            server.shutdown()


def _spans_in(request):
    return [
        SimpleNamespace(
            name=span.name,
            trace=span.trace_id,
            id=span.span_id,
            parent=span.parent_span_id,
            is_client=span.kind == span.SPAN_KIND_CLIENT,
            failed=span.status.code == span.status.STATUS_CODE_ERROR,
            start=span.start_time_unix_nano,
            end=span.end_time_unix_nano,
            attributes=_values(batch.resource.attributes) | _values(span.attributes),
        )
        for batch in request.resource_spans
        for scope in batch.scope_spans
        for span in scope.spans
    ]


def _values(attributes):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in attributes}
