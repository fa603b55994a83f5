"""Reads the operator's environment variables, and says what is wrong with one."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Self
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from signoff.mail.config import MailServer, read_mail_server
from signoff.signin.config import Provider, read_provider

LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
LOG_FORMATS = ("text", "json")


@dataclass(frozen=True)
class Environment:
    data_dir: Path
    database_url: str
    redis_url: str
    public_url: str
    lease_seconds: float
    drain_seconds: float
    log_level: str
    log_format: str
    metrics_token: str
    worker_address: tuple[str, int] | None
    tracing: bool
    shell_sandbox: bool
    mail_server: MailServer | None
    fetch_private_hosts: frozenset[tuple[str, int]]
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...]
    oidc: Provider | None
    passwords: bool

    @classmethod
    def read(cls, variables: Mapping[str, str]) -> Self:
        def get(name: str) -> str:
            return variables.get(name, "").strip()

        if get("REDIS_URL") and not get("DATABASE_URL"):
            raise ImproperlyConfigured(
                "REDIS_URL is set but DATABASE_URL is not. A cluster needs PostgreSQL as well as "
                "Redis: set both, or neither."
            )
        passwords = _is_on("SIGNOFF_PASSWORDS", get("SIGNOFF_PASSWORDS") or "on")
        if not (passwords or get("SIGNOFF_OIDC_ISSUER")):
            raise ImproperlyConfigured(
                "SIGNOFF_PASSWORDS is off, so set SIGNOFF_OIDC_ISSUER, or nobody could sign in."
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
            lease_seconds=_seconds(
                "SIGNOFF_LEASE_SECONDS", get("SIGNOFF_LEASE_SECONDS") or "15", least=0.1
            ),
            drain_seconds=_seconds(
                "SIGNOFF_DRAIN_SECONDS", get("SIGNOFF_DRAIN_SECONDS") or "25", least=0
            ),
            log_level=_choice("SIGNOFF_LOG_LEVEL", get("SIGNOFF_LOG_LEVEL") or "INFO", LOG_LEVELS),
            log_format=_choice(
                "SIGNOFF_LOG_FORMAT", get("SIGNOFF_LOG_FORMAT") or "text", LOG_FORMATS
            ),
            metrics_token=_metrics_token(get("SIGNOFF_METRICS_TOKEN")),
            worker_address=_worker_address(get("SIGNOFF_WORKER_ADDRESS")),
            tracing=_tracing(get),
            shell_sandbox=_is_on("SIGNOFF_SHELL_SANDBOX", get("SIGNOFF_SHELL_SANDBOX") or "on"),
            fetch_private_hosts=_hosts_and_ports(get("SIGNOFF_FETCH_PRIVATE_HOSTS")),
            trusted_proxies=_networks(get("SIGNOFF_TRUSTED_PROXIES")),
            oidc=read_provider(get),
            passwords=passwords,
            mail_server=read_mail_server(
                get("SIGNOFF_EMAIL_URL"), get("SIGNOFF_EMAIL_FROM"), get("SIGNOFF_PUBLIC_URL")
            ),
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


def _seconds(name: str, text: str, least: float) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not least <= seconds <= 3600:
        raise ImproperlyConfigured(f"{name} must be a number from {least} to 3600, not {text!r}.")
    return seconds


def _choice(name: str, text: str, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if choice.lower() == text.lower():
            return choice
    raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {text!r}.")


def _is_on(name: str, text: str) -> bool:
    return _choice(name, text, ("on", "off")) == "on"


def _metrics_token(text: str) -> str:
    if text and not re.fullmatch(r"[!-~]{16,}", text):
        raise ImproperlyConfigured(
            "SIGNOFF_METRICS_TOKEN must have at least 16 ASCII characters and no spaces. "
            "`openssl rand -hex 24` makes one."
        )
    return text


def _worker_address(text: str) -> tuple[str, int] | None:
    if not text:
        return None
    parts = _split(f"//{text}" if ":" in text else f"//:{text}")
    if parts is None or parts.port is None or parts.path:
        raise ImproperlyConfigured(
            f"SIGNOFF_WORKER_ADDRESS must look like 9100 or 0.0.0.0:9100, not {text!r}."
        )
    return parts.hostname or "127.0.0.1", parts.port


def _hosts_and_ports(text: str) -> frozenset[tuple[str, int]]:
    """A host without a port stands for the two ports of the web."""
    pairs: set[tuple[str, int]] = set()
    for entry in text.replace(",", " ").split():
        parts = _split(f"//{entry}") if re.fullmatch(r"[\w.:\[\]-]+", entry, re.ASCII) else None
        if parts is None or not parts.hostname:
            raise ImproperlyConfigured(
                "SIGNOFF_FETCH_PRIVATE_HOSTS must look like wiki.internal,10.0.0.5:8080, with no "
                "scheme, path or wildcard."
            )
        ports = (parts.port,) if parts.port else (80, 443)
        pairs |= {(parts.hostname.rstrip("."), port) for port in ports}
    return frozenset(pairs)


def _networks(text: str) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(entry, strict=False) for entry in text.replace(",", " ").split())
    except ValueError:
        raise ImproperlyConfigured(
            f"SIGNOFF_TRUSTED_PROXIES must look like 127.0.0.1,10.0.0.0/8, not {text!r}."
        ) from None


def _tracing(get: Callable[[str], str]) -> bool:
    """Whether OpenTelemetry's own variables name somewhere to send spans."""

    def in_force(setting: str) -> str:
        for_traces = f"OTEL_EXPORTER_OTLP_TRACES_{setting}"
        return for_traces if get(for_traces) else f"OTEL_EXPORTER_OTLP_{setting}"

    endpoint, protocol, exporter = (
        in_force("ENDPOINT"),
        in_force("PROTOCOL"),
        "OTEL_TRACES_EXPORTER",
    )
    if get("OTEL_SDK_DISABLED").lower() == "true" or not (get(endpoint) or get(exporter)):
        return False
    if _choice(exporter, get(exporter) or "otlp", ("otlp", "none")) == "none":
        return False
    _checked_url(endpoint, get(endpoint), ("http", "https"), "http://collector:4318")
    if get(protocol) not in ("", "http/protobuf"):
        raise ImproperlyConfigured(f"{protocol} must be http/protobuf, not {get(protocol)!r}.")
    return True
