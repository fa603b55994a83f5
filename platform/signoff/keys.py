"""Keys that the site generates for itself, one file each under the data directory."""

import os
import secrets
import tempfile
from base64 import urlsafe_b64encode
from functools import cache
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

SIGNING = "signing"
ENCRYPTION = "encryption"
AUDIT = "audit"
# Fernet and Ed25519 take exactly 32 bytes. Django's deployment check asks for 50 characters.
_KEY_BYTES = {SIGNING: 48, ENCRYPTION: 32, AUDIT: 32}


def key_path(data_dir: Path, name: str) -> Path:
    return data_dir / "keys" / f"{name}.key"


@cache
def read_keys(data_dir: Path, name: str) -> tuple[str, ...]:
    """The keys in a file, one a line and the current one first. Made on first use."""
    path = key_path(data_dir, name)
    if not path.exists():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        _write_once(path, urlsafe_b64encode(secrets.token_bytes(_KEY_BYTES[name])) + b"\n")
    keys = tuple(path.read_text(encoding="utf-8-sig").split())
    if not keys:
        raise ImproperlyConfigured(f"{path} is empty. Restore it from a backup.")
    return keys


def _write_once(path: Path, content: bytes) -> None:
    # A link appears whole or not at all, and fails if the name is taken. Of several processes
    # that start together one wins, and all of them read its key.
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
