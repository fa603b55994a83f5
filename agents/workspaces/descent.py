"""Getting about in a folder that a command may be changing at the same time.

Every step is opened relative to the step before it, and never through a link. So no path leads
outside, even if a link is swapped in while it is being followed.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from agents.workspaces.paths import MAX_DEPTH, Steps, join, on_disk, spelled
from signoff.errors import Conflict, Forbidden, Invalid, NotFound, Problem, Unavailable

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_YEAR_9000 = 221_845_392_000
_CAUSES: dict[int | None, tuple[type[Problem], str, str]] = {
    errno.EEXIST: (Conflict, "name_taken", "exists already"),
    errno.EISDIR: (Invalid, "not_a_file", "is a folder"),
    errno.ENXIO: (Invalid, "not_a_file", "is a pipe, a socket or a device, not a file"),
    errno.ENOTDIR: (Invalid, "not_a_folder", "leads through a file or a link, not a folder"),
    errno.ELOOP: (Invalid, "not_a_file", "is a link, and links are not followed"),
    errno.EACCES: (Forbidden, "no_permission", "is closed by its permissions, or by a folder's"),
    errno.ENOSPC: (Unavailable, "disk_full", "cannot be written, because the disk is full"),
}


class Missing(NotFound):
    def __init__(self, path: str) -> None:
        Problem.__init__(self, "not_found", f"{path} does not exist.")


class Impassable(Exception):
    """Its message is the folder's path."""


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    kind: Kind
    size: int = 0
    modified: float | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def modified_at(self) -> datetime | None:
        """A command can set a time that no calendar has."""
        if self.modified is None or not 0 <= self.modified < _YEAR_9000:
            return None
        return datetime.fromtimestamp(self.modified, UTC)


def entry_of(path: str, details: os.stat_result) -> Entry:
    kinds = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
    kind = kinds.get(stat.S_IFMT(details.st_mode), Kind.OTHER)
    return Entry(path, kind, details.st_size if kind == Kind.FILE else 0, details.st_mtime)


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@contextmanager
def explained(path: str) -> Iterator[None]:
    """The system's errors as problems that name the path, and not its place on the disk."""
    try:
        yield
    except FileNotFoundError:
        raise Missing(path) from None
    except OSError as error:
        otherwise = (Invalid, "unusable_path", f"cannot be used ({error.strerror})")
        kind, code, cause = _CAUSES.get(error.errno, otherwise)
        raise kind(code, f"{path or 'The workspace'} {cause}.") from None


@contextmanager
def open_folder(root: Path | int, steps: Steps, *, create: bool = False) -> Iterator[int]:
    folder = os.dup(root) if isinstance(root, int) else os.open(root, _FOLDER)
    try:
        for name in map(on_disk, steps):
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, 0o755, dir_fd=folder)
            above, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(above)
        yield folder
    finally:
        os.close(folder)


def open_file(folder: int, name: str) -> BinaryIO:
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(on_disk(name), flags, dir_fd=folder)
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        os.close(descriptor)
        raise failure(errno.EISDIR if stat.S_ISDIR(mode) else errno.ENXIO)
    return open(descriptor, "rb")


def look_at(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.lstat(on_disk(name), dir_fd=folder)
    except FileNotFoundError:
        return None


def entries_in(folder: int, path: str) -> Iterator[Entry]:
    with os.scandir(folder) as found:
        for each in found:
            with suppress(FileNotFoundError):
                yield entry_of(join(path, spelled(each.name)), each.stat(follow_symlinks=False))


def everything_in(folder: int, path: str = "", depth: int = 0) -> Iterator[Entry]:
    """In no order. Raises ``Impassable`` at a folder within that cannot be entered."""
    if depth > MAX_DEPTH:
        raise Impassable(path)
    for entry in entries_in(folder, path):
        yield entry
        if entry.kind == Kind.FOLDER:
            try:
                with open_folder(folder, (entry.name,)) as inner:
                    yield from everything_in(inner, entry.path, depth + 1)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                raise Impassable(entry.path) from None


def unlock(folder: int, name: str) -> None:
    """Commands leave folders without write permission, which could be neither moved nor emptied."""
    details = look_at(folder, name)
    if details and stat.S_ISDIR(details.st_mode) and details.st_mode & 0o700 != 0o700:
        with suppress(NotImplementedError, ValueError):  # It has just become a link.
            os.chmod(on_disk(name), 0o700, dir_fd=folder, follow_symlinks=False)


def empty_out(bin_: int) -> None:
    """Inner folders are first moved to the top, so that no depth is too great."""
    while entries := list(entries_in(bin_, "")):
        for entry in entries:
            if entry.kind != Kind.FOLDER:
                os.unlink(on_disk(entry.name), dir_fd=bin_)
                continue
            with open_folder(bin_, (entry.name,)) as folder:
                for inner in list(entries_in(folder, "")):
                    unlock(folder, inner.name)
                    os.rename(on_disk(inner.name), uuid4().hex, src_dir_fd=folder, dst_dir_fd=bin_)
            os.rmdir(on_disk(entry.name), dir_fd=bin_)
