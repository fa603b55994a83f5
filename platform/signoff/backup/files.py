"""The data directory's files, into an archive and out of one.

Agents make these files, and may be changing them meanwhile. So each step is opened relative to the
one before it and never through a link, and no file that they can make fails a backup.
"""

import errno
import os
import stat
import tarfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tarfile import TarInfo

from signoff.backup.archive import FILES, Writer
from signoff.backup.manifest import Damaged
from signoff.errors import Invalid

MAX_DEPTH = 200
_HOLE_BYTES = 1_000_000_000
_LATEST_MTIME = 8**11 - 1  # What a tar header holds.
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Without O_NONBLOCK, opening what has just become a named pipe would wait for ever.
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
# Deleted, or replaced by something of another kind, since its folder was listed.
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENXIO, errno.EINVAL, errno.ESTALE)


class Packer:
    def __init__(self, writer: Writer, warn: Callable[[str], None]) -> None:
        self._writer, self._warn = writer, warn
        self.count = 0

    def add_private_folder(self, name: str, contents: Mapping[str, bytes]) -> None:
        self._writer.add(_member((name,), tarfile.DIRTYPE, 0o700, time.time()))
        for file, content in contents.items():
            self._writer.add_bytes(f"{FILES}/{name}/{file}", content)
        self.count += len(contents)

    def add_tree(self, path: Path) -> None:
        """``path`` itself may be a link: that is the operator's, to another disk."""
        if path.is_symlink() and not path.exists():
            detail = f"{path} links to {path.readlink()}, which is not there. Mount or unlink it."
            raise Invalid("broken_link", detail)
        real = path.resolve(strict=True)
        if real.is_dir():
            os.close(os.open(real, _FOLDER))  # Leaving out all of it is more than a warning.
        self._add(None, str(real), (path.name,))

    def _add(self, folder: int | None, name: str, steps: tuple[str, ...]) -> None:
        try:
            found = _reach(folder, name)
        except PermissionError:
            self._report(steps, "was left out: its permissions forbid reading it")
            return
        if isinstance(found, str):
            link = _member(steps, tarfile.SYMTYPE, 0o777, 0)
            link.linkname = _portable(found)
            self._writer.add(link)
        elif found is not None:
            try:
                details = os.fstat(found)
                if stat.S_ISDIR(details.st_mode):
                    self._add_folder(found, details, steps)
                elif stat.S_ISREG(details.st_mode):
                    self._add_file(found, details, steps)
            finally:
                os.close(found)

    def _add_folder(self, folder: int, details: os.stat_result, steps: tuple[str, ...]) -> None:
        if len(steps) > MAX_DEPTH:
            self._report(steps, f"was left out: it is more than {MAX_DEPTH} folders deep")
            return
        self._writer.add(_member(steps, tarfile.DIRTYPE, details.st_mode, details.st_mtime))
        with os.scandir(folder) as entries:
            for entry in entries:
                self._add(folder, entry.name, (*steps, entry.name))

    def _add_file(self, file: int, details: os.stat_result, steps: tuple[str, ...]) -> None:
        size = details.st_size
        # A file system that compresses also uses few blocks, but reports no hole.
        if size - details.st_blocks * 512 > _HOLE_BYTES and os.lseek(file, 0, os.SEEK_HOLE) < size:
            self._report(steps, "was left out: it is sparse, with over 1 GB that was never written")
            return
        member = _member(steps, tarfile.REGTYPE, details.st_mode, details.st_mtime)
        member.size = size
        self._writer.add(member, _Padded(file))
        self.count += 1
        after = os.fstat(file)
        if (after.st_size, after.st_mtime_ns) != (size, details.st_mtime_ns):
            self._report(steps, "changed while it was being copied")

    def _report(self, steps: tuple[str, ...], what: str) -> None:
        self._warn(f"{'/'.join(steps)!a:.300} {what}.")


def _reach(folder: int | None, name: str) -> str | int | None:
    """A link's target, or an open file or folder. A pipe or a socket holds nothing to keep."""
    try:
        mode = os.lstat(name, dir_fd=folder).st_mode
        if stat.S_ISLNK(mode):
            return os.readlink(name, dir_fd=folder)
        if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
            return os.open(name, _FILE, dir_fd=folder)
    except OSError as error:
        if error.errno not in _GONE:
            raise
    return None


class _Padded:
    """A member's size is written before its content, and the file may shrink in between."""

    def __init__(self, file: int) -> None:
        self._file, self._offset = file, 0

    def read(self, size: int, /) -> bytes:
        block = os.pread(self._file, size, self._offset)
        self._offset += size
        return block.ljust(size, b"\0")


def unpack(root: Path, member: TarInfo, content: Iterable[bytes]) -> None:
    """Its folder must have come before it. Nothing is replaced, and no link is followed."""
    steps = member.name.encode(errors="surrogateescape").split(b"/")[1:]
    misplaced = Damaged(f"{member.name!a:.200} has no place in a backup")
    if not 0 < len(steps) <= MAX_DEPTH + 1 or any(step in (b"", b".", b"..") for step in steps):
        raise misplaced
    try:
        with _folder_at(root, steps[:-1]) as folder:
            if member.isdir():  # Its owner must be able to fill it, and to delete it.
                os.mkdir(steps[-1], member.mode & 0o777 | 0o700, dir_fd=folder)
            elif member.issym() and len(steps) > 1:
                target = member.linkname.encode(errors="surrogateescape")
                os.symlink(target, steps[-1], dir_fd=folder)
            elif member.isreg():
                _write(folder, steps[-1], member, content)
            else:
                raise misplaced
    except (FileExistsError, FileNotFoundError, NotADirectoryError, ValueError, OverflowError):
        raise misplaced from None


def _write(folder: int, name: bytes, member: TarInfo, content: Iterable[bytes]) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(name, flags, 0o600, dir_fd=folder), "wb") as file:
        file.writelines(content)
        file.flush()
        os.chmod(file.fileno(), member.mode & 0o777)
        os.utime(file.fileno(), (member.mtime, member.mtime))


@contextmanager
def _folder_at(root: Path, steps: Iterable[bytes]) -> Iterator[int]:
    folder = os.open(root, _FOLDER)
    try:
        for step in steps:
            above, folder = folder, os.open(step, _FOLDER, dir_fd=folder)
            os.close(above)
        yield folder
    finally:
        os.close(folder)


def _member(steps: tuple[str, ...], type: bytes, mode: int, mtime: float) -> TarInfo:
    member = TarInfo(_portable("/".join((FILES, *steps))))
    member.type, member.mode = type, mode & 0o777
    member.mtime = min(max(int(mtime), 0), _LATEST_MTIME)
    return member


def _portable(name: str) -> str:
    """The same bytes come back, whatever the locale on either machine."""
    return os.fsencode(name).decode(errors="surrogateescape")
