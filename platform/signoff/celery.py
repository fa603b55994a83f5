"""The Celery app. Its messages are hints: one may be lost, and the sweeper makes up for it."""

import ssl
from typing import Any

from celery import Celery
from celery.signals import task_postrun
from django.conf import settings
from django.db import close_old_connections

TIMEOUT_SECONDS = 2

# Without Celery's Django fix-up, which would set Django up again and run all its checks.
app = Celery("signoff", fixups=[], backend="disabled")


def connection_settings(redis_url: str) -> dict[str, Any]:
    url = redis_url or "memory://"
    return {
        # Another program's CELERY_BROKER_URL in the environment would outrank "broker_url".
        "broker_read_url": url,
        "broker_write_url": url,
        # Left alone, Celery checks no certificate. ``ssl_`` options in the URL outrank this.
        "broker_use_ssl": url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    }


app.add_defaults(
    lambda: {
        **connection_settings(settings.REDIS_URL),
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "broker_transport_options": {
            "ack_emulation": False,
            # Whoever publishes has committed already, and must not wait for Redis to come back.
            "max_retries": 0,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "socket_timeout": TIMEOUT_SECONDS,
        },
        "task_publish_retry": False,
        "task_default_queue": "signoff",
        "task_ignore_result": True,
        "worker_enable_remote_control": False,
        # With any limit, a thread pool that reaches it stalls until the consumer's next poll.
        "worker_prefetch_multiplier": 0,
    }
)
app.autodiscover_tasks(["signoff.outbox", "agents", "approvals"])


@task_postrun.connect
def _return_connection(**_: Any) -> None:
    close_old_connections()
