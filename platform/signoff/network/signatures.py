"""Secrets and signatures of the Standard Webhooks specification."""

import base64
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime

from standardwebhooks import Webhook

PREFIX = "whsec_"


def new_secret() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def keys_of(secret: str) -> list[bytes]:
    """Every key that the secret stands for. A ``ValueError`` says what is wrong with it.

    Several in the specification's form may stand side by side, which is how one is replaced. Any
    other text is its own key. The libraries read all text as base64, so if it is, that counts too.
    """
    if not secret.startswith(PREFIX):
        return list(filter(None, [secret.encode(errors="surrogateescape"), _decoded(secret)]))
    keys = [_decoded(each.removeprefix(PREFIX)) for each in secret.split()]
    if not all(keys):
        raise ValueError(f"What follows {PREFIX} must be base64.")
    return keys


def signed_headers(message_id: str, body: bytes, keys: Iterable[bytes]) -> dict[str, str]:
    """Good for a few minutes, so make them anew for each attempt."""
    now = datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(message_id, now, body) for key in keys),
    }


def _decoded(text: str) -> bytes:
    bare = text.rstrip("=")
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        return b""
