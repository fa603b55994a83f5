"""Whether SIGNOFF_DATA_DIR and DATABASE_URL name one site.

A shell or a cron job that lacks one of them has a default for it, and would act on half a site.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

from signoff.backup.schema import fields_of
from signoff.db.migrating import applied_migrations
from signoff.errors import Invalid
from signoff.keys import ENCRYPTION, key_path
from signoff.monitoring.health import own_connection
from signoff.secrets import EncryptedTextField

CHECK_SETTINGS = "Check SIGNOFF_DATA_DIR and DATABASE_URL."


def describe_database() -> str:
    return f"the {connection.display_name} database {connection.settings_dict['NAME']}"


def require_installation(purpose: str) -> None:
    """Unlike ``prepare_database``, it makes none where there is none."""
    is_file = connection.vendor == "sqlite"
    needed = connection.settings_dict["NAME"] if is_file else settings.DATA_DIR
    if not os.path.exists(needed):
        raise _nothing_to(purpose, f"{needed} does not exist")
    with own_connection() as source:
        # Connecting to an empty file would write to it.
        if (is_file and not os.path.getsize(needed)) or not applied_migrations(source):
            raise _nothing_to(purpose, f"{describe_database()} has no tables")


def check_keys_fit(
    source: BaseDatabaseWrapper,
    models: Iterable[type[Model]],
    keys: Mapping[str, bytes],
    warn: Callable[[str], None],
) -> None:
    """A site that has lost a key has made another, and can still be backed up."""
    path, secrets = key_path(settings.DATA_DIR, ENCRYPTION), list(_secrets(source, models))
    if secrets and path.name not in keys:
        detail = f"{path} does not exist, and the database's secrets need it. {CHECK_SETTINGS}"
        raise Invalid("no_key", detail)
    if count := sum(not _reads(keys[path.name], secret) for secret in secrets):
        warn(f"Stored secrets that {path} does not read: {count:,}. {CHECK_SETTINGS}")
    elif not keys and source.vendor == "postgresql":
        warn(f"{settings.DATA_DIR} holds no keys. {CHECK_SETTINGS}")


def _secrets(source: BaseDatabaseWrapper, models: Iterable[type[Model]]) -> Iterator[str]:
    with source.cursor() as cursor:
        for model in models:
            for field in fields_of(model):
                if isinstance(field, EncryptedTextField):
                    column, table = field.column, model._meta.db_table
                    cursor.execute(f'SELECT "{column}" FROM "{table}"')
                    yield from (stored for (stored,) in cursor.fetchall() if stored)


def _reads(key_file: bytes, stored: str) -> bool:
    try:
        MultiFernet(map(Fernet, key_file.decode("utf-8-sig").split())).decrypt(stored)
    except (InvalidToken, ValueError):
        return False
    return True


def _nothing_to(purpose: str, cause: str) -> Invalid:
    return Invalid("no_installation", f"There is nothing to {purpose}: {cause}. {CHECK_SETTINGS}")
