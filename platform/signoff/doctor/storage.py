"""The data directory, the database and the keys."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import Error
from django.db.models import QuerySet

from signoff.db.migrating import (
    applied_migrations,
    describe_newer,
    pending_migrations,
    unknown_migrations,
)
from signoff.doctor.findings import Finding, broken, note, ok, quote
from signoff.errors import Unavailable
from signoff.keys import AUDIT, ENCRYPTION, SIGNING, key_path
from signoff.monitoring.health import LEAST_FREE_BYTES, own_connection
from signoff.secrets import encrypted_columns

_LOW_BYTES = 1_000_000_000
_CREATE = "`signoff serve` or `signoff migrate` creates it."


def check_data_directory() -> Iterator[Finding]:
    subject, path = "data directory", settings.DATA_DIR
    nearest = next(folder for folder in (path, *path.parents) if os.path.exists(folder))
    free_bytes = shutil.disk_usage(nearest).free
    room = f"{path} has {free_bytes // 1_000_000:,} MB free."
    try:
        with tempfile.TemporaryFile(dir=nearest):
            pass
    except OSError as error:
        mend = "Mend its owner, mode or disk, or set SIGNOFF_DATA_DIR to another folder."
        yield broken(subject, f"Cannot write to {nearest} ({error.strerror}). {mend}")
        return
    if free_bytes < LEAST_FREE_BYTES:
        yield broken(subject, f"{room} Make room on its disk.")
    elif nearest != path:
        yield note(subject, f"{path} does not exist yet. {_CREATE}")
    elif free_bytes < _LOW_BYTES:
        yield note(subject, f"{room} Make room before it fills.")
    else:
        yield ok(subject, room)


def check_database() -> Iterator[Finding]:
    with own_connection() as connection:
        name, is_file = connection.settings_dict["NAME"], connection.vendor == "sqlite"
        if is_file and not os.path.exists(name):
            yield note("database", f"{name} does not exist yet. {_CREATE}")
            return
        try:
            applied = applied_migrations(connection)
        except Error as error:
            of_file = f"Check who may write to {name}, or restore it from a backup."
            mend = of_file if is_file else "Start PostgreSQL, or correct DATABASE_URL."
            yield broken("database", f"It cannot be read ({quote(error)}). {mend}")
            return
        yield ok("database", f"{connection.display_name} answers.")
    if not applied:
        yield note("migrations", f"There is no schema yet. {_CREATE}")
    elif unknown := unknown_migrations(applied):
        yield broken("migrations", describe_newer(unknown))
    elif pending := pending_migrations(applied):
        yield broken("migrations", f"{len(pending)} not applied. Run `signoff migrate`.")
    else:
        yield ok("migrations", "All are applied.")


def check_keys() -> Iterator[Finding]:
    paths = [key_path(settings.DATA_DIR, name) for name in (SIGNING, ENCRYPTION, AUDIT)]
    present = [path for path in paths if os.path.exists(path)]
    if fault := next(filter(None, map(_fault_of_key, present)), None) or _fault_of_secrets():
        yield broken("keys", fault)
    elif exposed := [str(path) for path in present if path.stat().st_mode & 0o077]:
        yield note("keys", f"Other users may read them. Run `chmod 600 {' '.join(exposed)}`.")
    else:
        yield ok("keys", "Every stored secret can be read.")


def _fault_of_key(path: Path) -> str:
    try:
        is_empty = not path.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        return f"{path} cannot be read ({quote(error)}). Mend its owner, or restore it."
    return f"{path} is empty. Restore it from a backup." if is_empty else ""


def _fault_of_secrets() -> str:
    path = key_path(settings.DATA_DIR, ENCRYPTION)
    mend = "Restore it from a backup, or copy it from another machine of the cluster."
    for secrets in _stored_secrets():
        # Reading a secret without the file would make a new key.
        if not os.path.exists(path) and secrets.exists():
            return f"{path} is missing, and stored secrets need it. {mend}"
        try:
            list(secrets)
        except (Unavailable, ValueError):
            return f"{path} is not the key that the secrets were stored with. {mend}"
    return ""


def _stored_secrets() -> Iterator[QuerySet[Any, Any]]:
    for model, name in encrypted_columns():
        yield model._default_manager.exclude(**{name: ""}).values_list(name)
