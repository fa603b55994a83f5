"""Reads the mail server and the sender from the operator's variables."""

import re
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Literal
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

Security = Literal["tls", "starttls", "none"]

_SCHEMES: dict[str, tuple[Security, int]] = {
    "smtp": ("starttls", 587),
    "smtps": ("tls", 465),
    "smtp+plain": ("none", 25),
}
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"(?!.*=\?){_ATOM}(?:\.{_ATOM})*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*")
ADDRESS_CHARACTERS = 254


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: Security
    username: str
    password: str = field(repr=False)
    sender_name: str
    sender: str


def plain_address(text: str) -> str | None:
    """One address that is safe in a header and an SMTP command, with its domain in ASCII."""
    if len(text) > ADDRESS_CHARACTERS:
        return None
    local, _, domain = text.rpartition("@")
    try:
        address = f"{local}@{domain.lower().encode('idna').decode()}"
    except UnicodeError:
        return None
    return address if len(address) <= ADDRESS_CHARACTERS and _ADDRESS.fullmatch(address) else None


def read_mail_server(url: str, sender: str, public_url: str) -> MailServer | None:
    if not url:
        if sender:
            raise ImproperlyConfigured("SIGNOFF_EMAIL_FROM is set, so set SIGNOFF_EMAIL_URL too.")
        return None
    try:
        parts = urlsplit(url)
        security, default_port = _SCHEMES[parts.scheme]
        port = default_port if parts.port is None else parts.port
        if not (parts.hostname and port) or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
    except (KeyError, ValueError):
        # The value may hold a password, so it is not repeated.
        raise ImproperlyConfigured(
            "SIGNOFF_EMAIL_URL must look like smtp://user:password@host:587 (STARTTLS), "
            "smtps://user:password@host:465 (TLS) or smtp+plain://host:25 (no encryption). "
            "In a password, write / as %2F, ? as %3F and # as %23."
        ) from None
    username, password = unquote(parts.username or ""), unquote(parts.password or "")
    if security == "none" and (username or password):
        raise ImproperlyConfigured(
            "SIGNOFF_EMAIL_URL would send its password unencrypted. Use smtp:// or smtps://."
        )
    name, typed = parseaddr(sender)
    if not (sender.isprintable() and (address := plain_address(typed))):
        raise ImproperlyConfigured(
            "SIGNOFF_EMAIL_FROM must look like signoff@example.com or "
            f"Signoff <signoff@example.com>, not {sender!r}."
        )
    if not public_url:
        raise ImproperlyConfigured(
            "SIGNOFF_EMAIL_URL is set, so set SIGNOFF_PUBLIC_URL too: every mail links to the site."
        )
    return MailServer(
        parts.hostname, port, security, username, password, name or "Signoff", address
    )
