"""What is hashed, and how. docs/audit.md says the same for those who write their own verifier."""

import json
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

START = "0" * 64  # Stands for the hash before a team's first entry.
ERASURE = "audit.erased"  # The type of the entries that say which others were erased.

_encoder = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), sort_keys=True, allow_nan=False, default=str
)


def canonical(value: Any) -> str:
    return _encoder.encode(value)


def hash_text(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def show_time(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds").removesuffix("+00:00") + "Z"


def digest_of(actor: str, content: str, salt: str) -> str:
    """Of the part that can be erased. ``actor`` and ``content`` are canonical JSON."""
    return hash_text(f'{{"actor":{actor},"content":{content},"salt":"{salt}"}}')


def link_of(at: str, type: str, subject: str | None, digest: str) -> str:
    """An entry's hash is that of the hash before it, followed by this text."""
    return f" {at} {type} {subject or '-'} {digest}"
