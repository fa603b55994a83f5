"""Keys that the site generates for itself, one file each under the data directory."""

import os
import secrets
import tempfile
from base64 import urlsafe_b64encode
from functools import cache
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

KEY_FOLDER = "keys"
SIGNING = "signing"
ENCRYPTION = "encryption"
AUDIT = "audit"
# Fernet and Ed25519 take exactly 32 bytes. Django's deployment check asks for 50 characters.
_KEY_BYTES = {SIGNING: 48, ENCRYPTION: 32, AUDIT: 32}


def key_path(data_dir: Path, name: str) -> Path:
    return data_dir / KEY_FOLDER / f"{name}.key"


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


def existing_keys(data_dir: Path) -> dict[str, bytes]:
    """The content of each key file that has been made, by the file's name."""
    paths = (key_path(data_dir, name) for name in _KEY_BYTES)
    return {path.name: path.read_bytes() for path in paths if path.exists()}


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
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Make the names in it outlive a power cut."""
    directory = os.open(path, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def require_owner(data_dir: Path) -> None:
    """Root can write anywhere, but the site could not read the private files that root makes."""
    if os.geteuid() == 0 and data_dir.exists() and (owner := data_dir.stat().st_uid):
        raise ImproperlyConfigured(
            f"{data_dir} belongs to the user with the id {owner}. Run this command as that user."
        )
