"""What is where in the data directory, as far as a backup cares."""

import os
from pathlib import Path

from django.conf import settings

from signoff.keys import KEY_FOLDER

STAGING = "restore.partial"
_SQLITE = "signoff.sqlite3"
# These say nothing of whether an installation is there.
_INCIDENTAL = {STAGING, "migration.lock", "lost+found"}
_DATABASE = {_SQLITE, f"{_SQLITE}-wal", f"{_SQLITE}-shm", f"{_SQLITE}-journal"}
# Made again from the database when they are needed, but only if they are missing altogether.
_COPIES = {"skills"}
NEVER_ARCHIVED = _INCIDENTAL | _DATABASE | _COPIES
_PAGE_BYTES = 4096


def stored_trees() -> list[Path]:
    """All but the database and the keys, which a backup takes at one moment."""
    names = set(os.listdir(settings.DATA_DIR)) - NEVER_ARCHIVED - {KEY_FOLDER}
    return [settings.DATA_DIR / name for name in sorted(names)]


def empty_blank_database() -> None:
    """Looking at an empty file, as `signoff doctor` does, writes a page. A table takes another."""
    path = settings.DATA_DIR / _SQLITE
    at_rest = _DATABASE.intersection(os.listdir(settings.DATA_DIR)) == {_SQLITE}
    if at_rest and path.stat().st_size == _PAGE_BYTES:
        os.truncate(path, 0)


def occupants() -> list[str]:
    """What would be in a restore's way. Taking the migration lock makes an empty database file."""
    names = set(os.listdir(settings.DATA_DIR)) - _INCIDENTAL
    if _SQLITE in names and not (settings.DATA_DIR / _SQLITE).stat().st_size:
        names.remove(_SQLITE)
    return sorted(names)
