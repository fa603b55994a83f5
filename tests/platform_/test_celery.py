import ssl

import pytest
from celery import Celery

from signoff.celery import connection_settings


@pytest.mark.parametrize(
    ("url", "tls"),
    [
        ("redis://queue.example/3", False),
        ("rediss://queue.example/3", {"ssl_cert_reqs": ssl.CERT_REQUIRED}),
        ("rediss://queue.example/3?ssl_ca_certs=/ca.pem", {"ssl_ca_certs": "/ca.pem"}),
    ],
)
def test_the_broker_is_our_own_redis_and_its_certificate_is_checked(url, tls, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://other.example/0")
    app = Celery(set_as_current=False, fixups=[], changes=connection_settings(url))

    for broker in (app.connection_for_read(), app.connection_for_write()):  # Neither dials.
        assert (broker.hostname, broker.virtual_host, broker.ssl) == ("queue.example", "3", tls)
