"""Making a backup. It changes nothing, so it neither migrates nor needs the site to stop."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model
from django.utils import timezone

from signoff.backup import archive, places, tables
from signoff.backup.files import Packer
from signoff.backup.installation import check_keys_fit, require_installation
from signoff.backup.manifest import Manifest
from signoff.backup.schema import Schema, columns_of
from signoff.db.migrating import applied_migrations
from signoff.errors import Conflict, Invalid
from signoff.keys import KEY_FOLDER, existing_keys, sync_folder

_PART_BYTES = 1_000_000


@dataclass(frozen=True)
class Made:
    rows: int
    files: int


def make_backup(stream: IO[bytes], warn: Callable[[str], None]) -> Made:
    """Files are copied after the rows, so one that a row names is there unless it was deleted."""
    require_installation("back up")
    keys = existing_keys(settings.DATA_DIR)
    with ExitStack() as reading:
        source = reading.enter_context(tables.snapshot())
        manifest, models = _describe(source)
        tables.hold_off_migrations(source, models)
        keys = _keys_of_snapshot(keys)
        check_keys_fit(source, models.values(), keys, warn)
        with archive.writing(stream, manifest) as writer:
            rows = sum(_add_table(writer, source, model) for model in models.values())
            reading.close()  # While a snapshot lasts, the database keeps all that it may need.
            packer = Packer(writer, warn)
            packer.add_private_folder(KEY_FOLDER, keys)
            for path in places.stored_trees():
                packer.add_tree(path)
    return Made(rows, packer.count)


@contextmanager
def new_backup_file(path: Path) -> Iterator[IO[bytes]]:
    """For its owner alone. It gets its name only when it is whole."""
    if path.is_dir():
        detail = f"{path} is a folder. Name a new file, such as {path / 'signoff.tar.gz'}."
        raise Invalid("is_folder", detail)
    if os.path.lexists(path):
        raise Conflict("file_exists", f"{path} exists already. A backup replaces no file.")
    if path.resolve().is_relative_to(settings.DATA_DIR.resolve()):
        detail = (
            f"{path} is in the data directory, and would be lost with it. Choose another place."
        )
        raise Invalid("inside_data_dir", detail)
    try:
        descriptor, draft = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    except OSError as error:
        raise Invalid("unwritable_file", f"Cannot write {path}: {error.strerror}.") from None
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.rename(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def _describe(source: BaseDatabaseWrapper) -> tuple[Manifest, dict[str, type[Model]]]:
    made_at, applied = timezone.now(), applied_migrations(source)
    schema = Schema(applied)
    if schema.unknown:
        raise Conflict(
            "database_too_new",
            f"A newer Signoff has migrated this database ({schema.unknown[0]}). "
            "Back it up with that release.",
        )
    models = schema.models()
    return Manifest(
        release=version("signoff"),
        made_at=made_at,
        migrations=sorted(applied),
        tables={table: columns_of(model) for table, model in models.items()},
    ), models


def _keys_of_snapshot(before: dict[str, bytes]) -> dict[str, bytes]:
    """Its secrets may need a key that was added, or one that was retired, just as it began."""
    after = existing_keys(settings.DATA_DIR)
    if any(set(keys.split()) - set(after.get(name, b"").split()) for name, keys in before.items()):
        raise Conflict("keys_changed", "A key was retired just now. Make the backup again.")
    return after


def _add_table(writer: archive.Writer, source: BaseDatabaseWrapper, model: type[Model]) -> int:
    """In parts, since a member's size comes before its content."""
    name = f"{archive.DATABASE}/{model._meta.db_table}/{{:09}}.jsonl"
    part, count = bytearray(), 0
    for count, line in enumerate(tables.dump_table(source, model), 1):
        part += line
        if len(part) >= _PART_BYTES:
            writer.add_bytes(name.format(count), bytes(part))
            part.clear()
    if part:
        writer.add_bytes(name.format(count), bytes(part))
    return count
