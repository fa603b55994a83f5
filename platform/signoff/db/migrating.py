"""Creates or migrates the database, safely when several processes start at once."""

import fcntl
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from signoff.backup.places import STAGING, empty_blank_database
from signoff.errors import Unavailable

MigrationKey = tuple[str, str]  # An app, and a migration's name.

_ADVISORY_LOCK = int.from_bytes(b"signoff")
_WAIT_SECONDS = 600


def prepare_database() -> None:
    with migration_lock():
        refuse_newer_database()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command(migrate.Command(), verbosity=0, interactive=False)
    connection.close()


def refuse_newer_database() -> None:
    """This code would misread a later release's rows, and write rows that that one misreads."""
    if unknown := unknown_migrations(applied_migrations(connection)):
        raise Unavailable("database_too_new", describe_newer(unknown))


def describe_newer(unknown: Set[MigrationKey]) -> str:
    return (
        f"A newer release has migrated this database: Signoff {version('signoff')} does not know "
        f"{'.'.join(min(unknown))}. Upgrade Signoff, or restore a backup from before the upgrade."
    )


def applied_migrations(connection: BaseDatabaseWrapper) -> set[MigrationKey]:
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return set()
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


def pending_migrations(applied: Set[MigrationKey]) -> set[MigrationKey]:
    return set(_shipped().graph.nodes).difference(applied)


def unknown_migrations(applied: Set[MigrationKey]) -> set[MigrationKey]:
    """One that was squashed is still known, through the one that replaces it."""
    shipped = _shipped().disk_migrations
    replaced = (key for migration in shipped.values() for key in migration.replaces)
    return set(applied).difference(shipped, replaced)


@contextmanager
def migration_lock(*, restoring: bool = False) -> Iterator[None]:
    """Let one process at a time migrate. The lock goes with a process that dies."""
    try:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(
            "data_dir_unusable",
            f"Cannot create the data directory {settings.DATA_DIR}: {error.strerror}. "
            "Set SIGNOFF_DATA_DIR to a folder that you can write to.",
        ) from None
    with _postgresql_lock() if connection.vendor == "postgresql" else _file_lock():
        if not restoring:
            _refuse_unfinished_restore()
        yield


def _refuse_unfinished_restore() -> None:
    if (settings.DATA_DIR / STAGING).exists():
        empty_blank_database()
        if not has_tables():
            raise Unavailable(
                "restore_unfinished", "A restore was cut short. Run `signoff restore` again."
            )


def has_tables() -> bool:
    if connection.vendor == "sqlite":  # Connecting would write to the file.
        return Path(connection.settings_dict["NAME"]).stat().st_size > 0
    return bool(connection.introspection.table_names())


@cache
def _shipped() -> MigrationLoader:
    return MigrationLoader(None)


@contextmanager
def _file_lock() -> Iterator[None]:
    # It covers the first connection too: the switch to WAL fails instead of waiting its turn.
    with (settings.DATA_DIR / "migration.lock").open("w") as lock:
        deadline = time.monotonic() + _WAIT_SECONDS
        while not _try_lock(lock.fileno()):
            if time.monotonic() > deadline:
                raise Unavailable("migration_stuck", f"Another process still holds {lock.name}.")
            time.sleep(0.02)
        # SQLite itself would make a file that every user of the machine can read.
        with suppress(FileExistsError):
            Path(connection.settings_dict["NAME"]).touch(mode=0o600, exist_ok=False)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _postgresql_lock() -> Iterator[None]:
    import psycopg

    # A connection outside the pool, which would hide why the server cannot be reached.
    try:
        holder = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.OperationalError as error:
        cause = " ".join(str(error).split())
        raise Unavailable("database_unavailable", f"Cannot reach DATABASE_URL: {cause}") from None
    with holder:
        if (encoding := holder.info.parameter_status("server_encoding")) != "UTF8":
            raise Unavailable(
                "database_encoding",
                f"The database at DATABASE_URL is in {encoding}, and cannot hold every text. "
                "Make one with `createdb --encoding UTF8 --template template0`.",
            )
        holder.execute(f"SET lock_timeout = '{_WAIT_SECONDS}s'")
        holder.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        # The timeouts that suit a turn's short transactions would abort a long migration.
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        yield
        with connection.cursor() as cursor:
            cursor.execute("RESET lock_timeout; RESET idle_in_transaction_session_timeout")
