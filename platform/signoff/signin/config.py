"""Reads the identity provider and its mapping from the operator's variables."""

import json
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

EVERYONE = "*"
# Where several entries give a role in one team, the first of these holds.
ROLES = ("admin", "auditor", "member")

_PREFIX = "SIGNOFF_OIDC_"
_OTHERS = ("CLIENT_ID", "CLIENT_SECRET", "NAME", "SCOPES", "GROUPS_CLAIM", "MAPPING")
_ISSUER_CHARACTERS = 200
_EXAMPLE = '[{"members_of": "finance", "team": "acme", "role": "member", "groups": ["finance"]}]'


@dataclass(frozen=True)
class MappingEntry:
    """What the members of one of the provider's groups are in one team."""

    members_of: str
    team: str
    role: str = "member"
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str
    scopes: tuple[str, ...]
    groups_claim: str
    mapping: tuple[MappingEntry, ...]


def read_provider(get: Callable[[str], str]) -> Provider | None:
    if not (issuer := get(f"{_PREFIX}ISSUER")):
        if stray := next((name for name in _OTHERS if get(_PREFIX + name)), None):
            raise ImproperlyConfigured(f"{_PREFIX}{stray} is set, so set {_PREFIX}ISSUER too.")
        return None
    if not is_protected(issuer) or "/.well-known/" in issuer or len(issuer) > _ISSUER_CHARACTERS:
        raise ImproperlyConfigured(
            f"{_PREFIX}ISSUER must look like https://id.example.com, without /.well-known/. "
            "Only a provider on loopback may use http."
        )
    for needed in (f"{_PREFIX}CLIENT_ID", "SIGNOFF_PUBLIC_URL"):
        if not get(needed):
            raise ImproperlyConfigured(f"{_PREFIX}ISSUER is set, so set {needed} too.")
    scopes = (get(f"{_PREFIX}SCOPES") or "profile email").replace(",", " ").split()
    return Provider(
        issuer=issuer,
        client_id=get(f"{_PREFIX}CLIENT_ID"),
        client_secret=get(f"{_PREFIX}CLIENT_SECRET"),
        name=get(f"{_PREFIX}NAME") or urlsplit(issuer).hostname or issuer,
        scopes=tuple(dict.fromkeys(["openid", *scopes])),
        groups_claim=get(f"{_PREFIX}GROUPS_CLAIM") or "groups",
        mapping=_mapping(get(f"{_PREFIX}MAPPING") or "[]"),
    )


def is_protected(url: object) -> bool:
    """Whether nobody on the network can read or change what is sent there."""
    try:
        parts = urlsplit(url if isinstance(url, str) and url.isprintable() else "")
        if not parts.hostname or parts.port == 0 or parts.username:
            return False
    except ValueError:
        return False
    on_loopback = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return parts.scheme == "https" or (parts.scheme == "http" and on_loopback)


def _mapping(text: str) -> tuple[MappingEntry, ...]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _bad_mapping(f"It is not JSON ({error})") from None
    if not isinstance(entries, list):
        raise _bad_mapping("It is not a list")
    return tuple(_entry(entry, f"Entry {number}") for number, entry in enumerate(entries, 1))


def _entry(entry: Any, where: str) -> MappingEntry:
    def name(value: Any, key: str) -> str:
        if not (isinstance(value, str) and value.strip() and value.isprintable()):
            raise _bad_mapping(f'{where} needs a name in "{key}"')
        return unicodedata.normalize("NFC", value).strip()

    if not isinstance(entry, dict):
        raise _bad_mapping(f"{where} is not an object")
    if unknown := sorted(entry.keys() - MappingEntry.__dataclass_fields__):
        raise _bad_mapping(f"{where} has the unknown key {unknown[0]!r}")
    if (role := entry.get("role", "member")) not in ROLES:
        raise _bad_mapping(f"{where} has the role {role!r}, which is none of {', '.join(ROLES)}")
    if not isinstance(groups := entry.get("groups", []), list):
        raise _bad_mapping(f'{where} needs a list in "groups"')
    return MappingEntry(
        name(entry.get("members_of"), "members_of"),
        name(entry.get("team"), "team"),
        role,
        tuple(name(group, "groups") for group in groups),
    )


def _bad_mapping(fault: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{_PREFIX}MAPPING must look like {_EXAMPLE}. {fault}.")
