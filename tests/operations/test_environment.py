import pytest
from django.core.exceptions import ImproperlyConfigured

from signoff.environment import Environment

COLLECTOR = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4318"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SIGNOFF_DRAIN_SECONDS", "-1"),
        ("SIGNOFF_DRAIN_SECONDS", "nan"),
        ("SIGNOFF_LOG_FORMAT", "xml"),
        ("SIGNOFF_METRICS_TOKEN", "short"),
        ("SIGNOFF_WORKER_ADDRESS", "localhost"),
        ("SIGNOFF_WORKER_ADDRESS", "70000"),
        ("SIGNOFF_WORKER_ADDRESS", "http://localhost:9100"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "localhost:4318"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_TRACES_EXPORTER", "zipkin"),
    ],
)
def test_a_wrong_value_is_refused_by_its_variable_s_name(name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        Environment.read(COLLECTOR | {name: value})


@pytest.mark.parametrize(
    ("text", "address"),
    [(" 9100 ", ("127.0.0.1", 9100)), ("0.0.0.0:9100", ("0.0.0.0", 9100)), ("[::1]:1", ("::1", 1))],
)
def test_a_worker_listens_on_loopback_unless_told_otherwise(text, address):
    assert Environment.read({"SIGNOFF_WORKER_ADDRESS": text}).worker_address == address


@pytest.mark.parametrize(
    ("variables", "tracing"),
    [
        ({"OTEL_SERVICE_NAME": "ours", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, False),
        (COLLECTOR, True),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:4318/v1/traces"}, True),
        ({"OTEL_TRACES_EXPORTER": "otlp"}, True),
        (COLLECTOR | {"OTEL_TRACES_EXPORTER": "none"}, False),
        (COLLECTOR | {"OTEL_SDK_DISABLED": "TRUE"}, False),
    ],
)
def test_tracing_is_on_only_with_an_exporter(variables, tracing):
    assert Environment.read(variables).tracing is tracing
