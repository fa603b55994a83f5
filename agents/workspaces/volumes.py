"""Changing one home or one team folder: whole or not at all, and within its quota."""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from agents.workspaces.descent import (
    Kind,
    empty_out,
    entry_of,
    failure,
    look_at,
    open_folder,
    unlock,
)
from agents.workspaces.paths import Steps, numbered, on_disk
from agents.workspaces.quota import BLOCK_BYTES, Ledger, blind_spot, hold_ledger, weight
from signoff.errors import Conflict, TooLarge
from signoff.text import file_size, shorten

Content = bytes | Iterable[bytes]
# Tells one state of a file from another. ``ABSENT`` is the state of not existing.
Stamp = tuple[int, ...]
ABSENT: Stamp = ()

_ABANDONED_SECONDS = 3600
_NOT_A_FILE = {Kind.FOLDER: errno.EISDIR, Kind.LINK: errno.ELOOP, Kind.OTHER: errno.ENXIO}


class Changed(Conflict):
    def __init__(self) -> None:
        detail = "The file changed in the meantime, so nothing was written. Read it again first."
        super().__init__("file_changed", detail)


def stamp_of(details: os.stat_result | None) -> Stamp:
    if details is None:
        return ABSENT
    return details.st_ino, details.st_size, details.st_mtime_ns, details.st_ctime_ns


@dataclass(frozen=True, kw_only=True)
class Volume:
    """Its methods raise ``OSError`` for what is wrong with a path."""

    path: Path
    title: str
    limit_bytes: int
    writable: bool = True

    @property
    def _aside(self) -> Path:
        """For the ledger, drafts and what is being deleted: on the same disk, but out of reach."""
        return self.path.with_suffix(".aside")

    def prepare(self) -> None:
        """A command can take away the folder's own permissions, and none could then start."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.path.stat().st_mode & 0o700 != 0o700:
            self.path.chmod(0o700)

    def ledger(self) -> AbstractContextManager[Ledger]:
        self._aside.mkdir(mode=0o700, exist_ok=True)
        return hold_ledger(self._aside / "ledger", self.path, self.limit_bytes)

    def way_to_room(self) -> str:
        """Advice for when it is full. It measures again."""
        if path := blind_spot(self.path, self.limit_bytes):
            return (
                f"It counts as full because its folder {shorten(path, 200)} is unreadable or too "
                "deep to measure. Mend that folder, or delete it."
            )
        return "Delete some files first."

    def write(self, steps: Steps, content: Content, expected: Stamp | None) -> None:
        with self._draft(content) as draft, self.ledger() as ledger:
            present = self._present(steps)
            if present and (fault := _NOT_A_FILE.get(entry_of("", present).kind)):
                raise failure(fault)
            if expected not in (None, stamp_of(present)):
                raise Changed
            self._put(draft, steps, present, ledger)

    def save_as_new(self, steps: Steps, content: Content) -> str:
        with self._draft(content) as draft, self.ledger() as ledger:
            name = self.free_name(steps)
            self._put(draft, (*steps[:-1], name), None, ledger)
        return name

    def free_name(self, steps: Steps) -> str:
        return next(n for n in numbered(steps[-1]) if not self._present((*steps[:-1], n)))

    def make_folder(self, steps: Steps) -> None:
        with self.ledger() as ledger:
            if self._present(steps):
                raise failure(errno.EEXIST)
            added = self._require_room(ledger, BLOCK_BYTES * self.count_missing(steps))
            with open_folder(self.path, steps, create=True):
                ledger.add(added)

    def move(self, steps: Steps, to: Steps) -> None:
        with (
            self.ledger(),
            open_folder(self.path, steps[:-1]) as source,
            open_folder(self.path, to[:-1]) as target,
        ):
            if look_at(target, to[-1]):
                raise failure(errno.EEXIST)
            os.rename(on_disk(steps[-1]), on_disk(to[-1]), src_dir_fd=source, dst_dir_fd=target)

    def delete(self, steps: Steps, expected: Stamp | None) -> None:
        """It vanishes at once, and is taken apart afterwards."""
        with (
            self._scratch() as bin_,
            self.ledger() as ledger,
            open_folder(self.path, steps[:-1]) as folder,
        ):
            if expected not in (None, stamp_of(look_at(folder, steps[-1]))):
                raise Changed
            unlock(folder, steps[-1])
            os.rename(on_disk(steps[-1]), bin_ / "deleted", src_dir_fd=folder)
            ledger.forget()

    def remove_empty_folder(self, steps: Steps) -> None:
        with self.ledger() as ledger, open_folder(self.path, steps[:-1]) as folder:
            os.rmdir(on_disk(steps[-1]), dir_fd=folder)
            ledger.add(-BLOCK_BYTES)

    def destroy(self) -> None:
        """With all that is kept aside for it."""
        for folder in (self.path, self._aside):
            with suppress(FileNotFoundError):
                folder.chmod(0o700)
                _remove(folder)

    def _present(self, steps: Steps) -> os.stat_result | None:
        with suppress(FileNotFoundError), open_folder(self.path, steps[:-1]) as folder:
            return look_at(folder, steps[-1])
        return None

    def count_missing(self, folders: Steps) -> int:
        lengths = range(len(folders), 0, -1)
        return len(folders) - next((n for n in lengths if self._present(folders[:n])), 0)

    def _put(self, draft: Path, steps: Steps, old: os.stat_result | None, ledger: Ledger) -> None:
        added = weight(draft.stat().st_size) + BLOCK_BYTES * self.count_missing(steps[:-1])
        added = self._require_room(ledger, added - (weight(old.st_size) if old else 0))
        draft.chmod(stat.S_IMODE(old.st_mode) & 0o777 if old else 0o644)
        with open_folder(self.path, steps[:-1], create=True) as folder:
            os.replace(draft, on_disk(steps[-1]), dst_dir_fd=folder)
            ledger.add(added)
            os.fsync(folder)

    def _require_room(self, ledger: Ledger, added_bytes: int) -> int:
        if ledger.has_room(added_bytes):
            return added_bytes
        raise TooLarge(
            "quota_exceeded",
            f"{self.title} may hold {file_size(self.limit_bytes)}. This needs "
            f"{file_size(added_bytes)}, and {file_size(ledger.usage().room_bytes)} is free. "
            f"{self.way_to_room()}",
        )

    @contextmanager
    def _draft(self, content: Content) -> Iterator[Path]:
        with self._scratch() as scratch:
            with (scratch / "draft").open("xb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
            yield scratch / "draft"

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        self._aside.mkdir(mode=0o700, exist_ok=True)
        for left in self._aside.glob("scratch-*"):  # By a process that was killed.
            with suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    _remove(left)
        scratch = self._aside / f"scratch-{uuid4().hex}"
        scratch.mkdir()
        try:
            yield scratch
        finally:
            with suppress(OSError):
                _remove(scratch)


def _remove(scratch: Path) -> None:
    with open_folder(scratch, ()) as folder:
        empty_out(folder)
    scratch.rmdir()
