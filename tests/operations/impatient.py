"""Settings under which a request gives up on PostgreSQL sooner."""

from signoff.settings import *  # noqa: F403
from signoff.settings import DATABASES

DATABASES["default"]["OPTIONS"]["pool"] |= {"timeout": 1, "reconnect_timeout": 1}
