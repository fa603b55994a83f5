"""Reading and writing inside one user's workspace.

Every step of a path is opened relative to the step before it, and never through a link. So no
path leads outside, even if a link is swapped in while it is being followed.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self
from uuid import UUID, uuid4

from django.conf import settings

_MAX_DEPTH = 64
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_CAUSES = {
    errno.ENOENT: "does not exist",
    errno.EISDIR: "is a folder",
    errno.ENOTDIR: "leads through a file or a link, not a folder",
    errno.ELOOP: "is a link, and links are not followed",
    errno.ENAMETOOLONG: "is too long a name",
    errno.ENOSPC: "cannot be written, because the disk is full",
}


class WorkspaceError(Exception):
    pass


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def of(cls, team_id: UUID, user_id: UUID) -> Self:
        return cls(Path(settings.DATA_DIR, "workspaces", str(team_id), str(user_id)))

    def read(self, path: str, limit_bytes: int) -> bytes:
        with self._folder_of(path, create=False) as (folder, name):
            # Without O_NONBLOCK, opening a named pipe would wait for ever.
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            try:
                details = os.fstat(descriptor)
                if not stat.S_ISREG(details.st_mode):
                    raise WorkspaceError(f"{path} is not a file.")
                if details.st_size > limit_bytes:
                    raise WorkspaceError(f"{path} is larger than {limit_bytes:,} bytes.")
                with open(descriptor, "rb", closefd=False) as file:
                    return file.read(limit_bytes)
            finally:
                os.close(descriptor)

    def write(self, path: str, content: bytes) -> None:
        """A reader sees the old file or the new one, never a part of it."""
        with self._folder_of(path, create=True) as (folder, name):
            draft = f".signoff-{uuid4().hex}"
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(draft, flags, 0o600, dir_fd=folder), "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
                os.fsync(folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)

    @contextmanager
    def _folder_of(self, path: str, *, create: bool) -> Iterator[tuple[int, str]]:
        *steps, name = _split(path)
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(self.root, _FOLDER)
        try:
            for step in steps:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(step, 0o700, dir_fd=folder)
                above, folder = folder, os.open(step, _FOLDER, dir_fd=folder)
                os.close(above)
            yield folder, name
        except OSError as error:
            cause = _CAUSES.get(error.errno or 0, f"cannot be used ({error.strerror})")
            raise WorkspaceError(f"{path} {cause}.") from None
        finally:
            os.close(folder)


def resolve(path: str) -> str:
    """The one spelling of a path. No link is ever followed, so this is where it leads."""
    return "/".join(_split(path))


def _split(path: str) -> tuple[str, ...]:
    parsed = PurePosixPath(path)
    if parsed.is_absolute() or ".." in parsed.parts:
        raise WorkspaceError(
            f"{path} is outside the workspace. Give a relative path without '..', such as notes.md."
        )
    if not 0 < len(parsed.parts) <= _MAX_DEPTH:
        raise WorkspaceError(f"The path must name a file, at most {_MAX_DEPTH} folders deep.")
    return parsed.parts
