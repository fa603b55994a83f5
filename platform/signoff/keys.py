"""Keys that the site generates for itself, one file each under the data directory."""

import os
import secrets
import tempfile
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

KEY_FOLDER = "keys"
SIGNING = "signing"
ENCRYPTION = "encryption"
AUDIT = "audit"
# Fernet and Ed25519 take exactly 32 bytes. Django's deployment check asks for 50 characters.
_KEY_BYTES = {SIGNING: 48, ENCRYPTION: 32, AUDIT: 32}
NAMES = tuple(_KEY_BYTES)

_last_read: dict[Path, tuple[str, ...]] = {}


def key_path(data_dir: Path, name: str) -> Path:
    return data_dir / KEY_FOLDER / f"{name}.key"


def new_key(name: str) -> str:
    return urlsafe_b64encode(secrets.token_bytes(_KEY_BYTES[name])).decode()


def read_keys(data_dir: Path, name: str) -> tuple[str, ...]:
    """The keys in a file, one a line and the current one first. Made on first use.

    The file is read each time, so a rotation reaches every process of a cluster at once.
    """
    path = key_path(data_dir, name)
    if path not in _last_read and not path.exists():
        _create(path, new_key(name))
    try:
        keys = tuple(path.read_text(encoding="utf-8-sig").split())
    except OSError:
        if path not in _last_read:
            raise
        return _last_read[path]  # A volume that is away for a moment must not cause a new key.
    if not keys:
        raise ImproperlyConfigured(f"{path} is empty. Restore it from a backup.")
    _last_read[path] = keys
    return keys


def replace_keys(data_dir: Path, name: str, keys: Sequence[str]) -> None:
    """A reader finds the old file or the new one, whenever this process dies."""
    path = key_path(data_dir, name).resolve()
    with _draft(path, keys) as draft:
        os.replace(draft, path)


def existing_keys(data_dir: Path) -> dict[str, bytes]:
    """The content of each key file that has been made, by the file's name."""
    paths = (key_path(data_dir, name) for name in NAMES)
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def require_owner(data_dir: Path) -> None:
    """Root can write anywhere, but the site could not read the private files that root makes."""
    if os.geteuid() == 0 and data_dir.exists() and (owner := data_dir.stat().st_uid):
        raise ImproperlyConfigured(
            f"{data_dir} belongs to the user with the id {owner}. Run this command as that user."
        )


def sync_folder(path: Path) -> None:
    """Make the names in it outlive a power cut."""
    directory = os.open(path, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def _create(path: Path, key: str) -> None:
    path.parents[1].mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    # A link appears whole or not at all, and fails if the name is taken. Of several processes
    # that start together one wins, and all of them read its key.
    with _draft(path, [key]) as draft, suppress(FileExistsError):
        os.link(draft, path)


@contextmanager
def _draft(path: Path, keys: Sequence[str]) -> Iterator[str]:
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.writelines(f"{key}\n" for key in keys)
            file.flush()
            os.fsync(descriptor)
        yield draft
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)
