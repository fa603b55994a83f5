"""The folder in which a backup is unpacked and checked, before any of it takes its place."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from signoff.backup import archive, files, places
from signoff.backup.manifest import Damaged
from signoff.keys import sync_folder


class Staging:
    def __init__(self) -> None:
        self.path = settings.DATA_DIR / places.STAGING
        self.sqlite_file = self.path / "signoff.sqlite3"
        self._rows, self._files = self.path / archive.DATABASE, self.path / archive.FILES
        self._placed = self.path / "placed.json"

    def unpack(self, reader: archive.Reader) -> None:
        for folder in (self.path, self._rows, self._files):
            folder.mkdir(mode=0o700)
        for member, content in reader.members():
            match member.name.split("/"):
                case [archive.DATABASE, table, _] if table in reader.manifest.tables:
                    with self._rows_file(table).open("ab") as rows:
                        rows.writelines(content)
                case [archive.FILES, top, *_] if top not in places.NEVER_ARCHIVED:
                    files.unpack(self._files, member, content)
                case _:
                    raise Damaged(f"{member.name!a:.200} has no place in a backup")

    def lines_of(self, table: str) -> Iterator[bytes]:
        if (path := self._rows_file(table)).exists():
            with path.open("rb") as rows:
                yield from rows

    def place_files(self) -> None:
        """Their names are noted first, so that even a restore that is killed can be undone."""
        names = os.listdir(self._files)
        draft = self._placed.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump(names, file)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(self._placed)
        sync_folder(self.path)
        for name in names:
            (self._files / name).rename(settings.DATA_DIR / name)

    def placed_names(self) -> list[str]:
        return json.loads(self._placed.read_text()) if self._placed.exists() else []

    def undo(self) -> None:
        for name in self.placed_names():
            _remove(settings.DATA_DIR / name)
        self.discard()

    def discard(self) -> None:
        self._placed.unlink(missing_ok=True)
        _remove(self.path)

    def _rows_file(self, table: str) -> Path:
        return self._rows / f"{table}.jsonl"


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
