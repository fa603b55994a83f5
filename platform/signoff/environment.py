"""Reads the operator's environment variables, and says what is wrong with one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")


@dataclass(frozen=True)
class Environment:
    data_dir: Path
    database_url: str
    redis_url: str
    public_url: str
    lease_seconds: float
    log_level: str

    @classmethod
    def read(cls, variables: Mapping[str, str]) -> Self:
        def get(name: str) -> str:
            return variables.get(name, "").strip()

        if get("REDIS_URL") and not get("DATABASE_URL"):
            raise ImproperlyConfigured(
                "REDIS_URL is set but DATABASE_URL is not. A cluster needs PostgreSQL as well as "
                "Redis: set both, or neither."
            )
        data_dir = get("SIGNOFF_DATA_DIR") or user_data_path("signoff", appauthor=False)
        return cls(
            data_dir=Path(data_dir).expanduser().absolute(),
            database_url=_checked_url(
                "DATABASE_URL",
                get("DATABASE_URL"),
                ("postgres", "postgresql"),
                "postgresql://user:password@host/database",
            ),
            redis_url=_checked_url(
                "REDIS_URL", get("REDIS_URL"), ("redis", "rediss"), "redis://host:6379/0"
            ),
            public_url=_origin(get("SIGNOFF_PUBLIC_URL")),
            lease_seconds=_lease_seconds(get("SIGNOFF_LEASE_SECONDS") or "15"),
            log_level=_log_level(get("SIGNOFF_LOG_LEVEL") or "INFO"),
        )


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        return None if parts.port == 0 else parts
    except ValueError:
        return None


def _checked_url(name: str, url: str, schemes: tuple[str, ...], example: str) -> str:
    parts = _split(url)
    if url and (parts is None or parts.scheme not in schemes):
        # The value may hold a password, so it is not repeated.
        raise ImproperlyConfigured(f"{name} must look like {example}.")
    return url


def _origin(url: str) -> str:
    """Spell the address as a browser does in its Origin header."""
    if not url:
        return ""
    parts = _split(url)
    default_ports = {"http": 80, "https": 443}
    if (
        parts is None
        or parts.scheme not in default_ports
        or not parts.hostname
        or any([parts.path.strip("/"), parts.query, parts.fragment, parts.username])
    ):
        raise ImproperlyConfigured(
            "SIGNOFF_PUBLIC_URL must look like https://signoff.example.com, without a path."
        )
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = "" if parts.port in (None, default_ports[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def _lease_seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0.1 <= seconds <= 3600:
        raise ImproperlyConfigured(
            f"SIGNOFF_LEASE_SECONDS must be a number from 0.1 to 3600, not {text!r}."
        )
    return seconds


def _log_level(text: str) -> str:
    if text.upper() not in LOG_LEVELS:
        raise ImproperlyConfigured(
            f"SIGNOFF_LOG_LEVEL must be one of {', '.join(LOG_LEVELS)}, not {text!r}."
        )
    return text.upper()
