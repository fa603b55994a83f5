"""Signed heads: the site's word that a team's trail had so many entries, ending in this hash."""

from base64 import urlsafe_b64decode
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from django.utils import timezone
from typing_extensions import TypedDict

from signoff.accounts.models import Team
from signoff.audit import chain
from signoff.errors import Unavailable
from signoff.keys import AUDIT, key_path, read_keys

FORMAT = "signoff-audit-1"


class HeadData(TypedDict):
    format: str
    team: str
    team_id: str
    count: int
    hash: str
    at: str


class SignedHead(TypedDict):
    head: HeadData
    key: str
    signature: str


def public_key(secret: str | None = None) -> str:
    """Of that line of the key file, or else of the current key."""
    return _public_half(_private_key(secret))


def sign_head(team: Team, count: int, hash: str) -> SignedHead:
    at = chain.show_time(timezone.now())
    head = HeadData(
        format=FORMAT, team=team.name, team_id=str(team.id), count=count, hash=hash, at=at
    )
    key = _private_key()  # Once, since it may be rotated at any moment.
    signature = key.sign(chain.canonical(head).encode())
    return SignedHead(head=head, key=_public_half(key), signature=signature.hex())


def is_signed(head: Any, key: Any, signature: Any) -> bool:
    """The three come from a file, and may be anything."""
    try:
        signer = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
        signer.verify(bytes.fromhex(signature), chain.canonical(head).encode())
    except (InvalidSignature, TypeError, ValueError):
        return False
    return True


def _public_half(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def _private_key(secret: str | None = None) -> Ed25519PrivateKey:
    try:
        secret = secret or read_keys(settings.DATA_DIR, AUDIT)[0]
        return Ed25519PrivateKey.from_private_bytes(urlsafe_b64decode(secret))
    except ValueError:
        path = key_path(settings.DATA_DIR, AUDIT)
        raise Unavailable("key_damaged", f"{path} is damaged. Restore it from a backup.") from None
