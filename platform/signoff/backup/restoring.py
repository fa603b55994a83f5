"""Restoring a backup into an empty database and an empty data directory, all or nothing.

The database is the last to appear: by one commit on PostgreSQL, and by one rename on SQLite. Until
then the staging folder says what to take away again.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection, transaction
from django.utils.module_loading import import_string

from signoff.backup import archive, places, tables
from signoff.backup.manifest import Damaged, Manifest, TooNew
from signoff.backup.records import record_restore
from signoff.backup.schema import Schema, columns_of
from signoff.backup.staging import Staging
from signoff.db.migrating import has_tables, migration_lock
from signoff.errors import Conflict
from signoff.keys import require_owner, sync_folder


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    # What was held back, a line for each kind of work.
    notes: list[str]


def restore_backup(stream: IO[bytes], *, planned_move: bool) -> Restored:
    reader = archive.Reader(stream)
    manifest, schema = reader.manifest, Schema(reader.manifest.migrations)
    if schema.unknown:
        raise TooNew(manifest.release, f"this one lacks the migration {schema.unknown[0]!r:.100}")
    require_owner(settings.DATA_DIR)
    with migration_lock(restoring=True), _empty_target() as staging:
        staging.unpack(reader)
        staging.place_files()  # A migration may need the keys, or move files.
        os.sync()  # Once, since syncing each of many small files takes minutes.
        with _new_database(staging):
            _load(schema, manifest, staging)
            _migrate_forward()
            with transaction.atomic():
                record_restore(manifest, planned_move=planned_move)
                listeners = [] if planned_move else settings.RESTORE_LISTENERS
                notes = [import_string(name)(manifest.made_at) for name in listeners]
    return Restored(manifest.made_at, [note for note in notes if note])


@contextmanager
def _empty_target() -> Iterator[Staging]:
    staging = Staging()
    places.empty_blank_database()
    if has_tables():
        where = connection.settings_dict["NAME"]
        raise _occupied(f"The database {where} has tables already")
    # Before the undoing: if a site has run here since, what was placed has become its own.
    if names := set(places.occupants()).difference(staging.placed_names()):
        raise _occupied(f"{settings.DATA_DIR} holds {min(names)} already")
    staging.undo()  # That of a restore which was killed.
    try:
        yield staging
    except BaseException:
        # A commit can succeed and still report an error. The files then belong to its rows.
        if not has_tables():
            staging.undo()
        raise
    staging.discard()


def _occupied(cause: str) -> Conflict:
    return Conflict(
        "target_not_empty",
        f"{cause}, and a restore replaces nothing. Set SIGNOFF_DATA_DIR to an empty folder and, "
        "for PostgreSQL, DATABASE_URL to an empty database. Start no server until it is done.",
    )


@contextmanager
def _new_database(staging: Staging) -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic():
            yield
        return
    # Django cannot change SQLite's schema inside a transaction.
    final = connection.settings_dict["NAME"]
    connection.close()
    staging.sqlite_file.touch(mode=0o600)
    connection.settings_dict["NAME"] = str(staging.sqlite_file)
    try:
        yield
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.close()
        connection.settings_dict["NAME"] = final
    os.replace(staging.sqlite_file, final)
    sync_folder(Path(final).parent)


def _load(schema: Schema, manifest: Manifest, staging: Staging) -> None:
    models = schema.create()
    if {table: columns_of(model) for table, model in models.items()} != manifest.tables:
        raise Damaged("its tables are not those that its migrations make")
    with tables.loading(models.values()):
        for table, columns in manifest.tables.items():
            tables.load_table(table, columns, staging.lines_of(table))


class _Migrate(migrate.Command):
    def migration_progress_callback(self, action: str, *args: object, **kwargs: object) -> None:
        # They share one transaction, and PostgreSQL alters no table that has checks pending.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()


def _migrate_forward() -> None:
    call_command(_Migrate(), verbosity=0, interactive=False, skip_checks=True)
