"""One user's workspace: their home, and the team's folders that are open to them.

Everything here blocks, and refuses by raising a ``Problem``.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

from django.conf import settings

from agents.workspaces import descent
from agents.workspaces.descent import Entry, Kind, Missing, explained, failure, open_folder
from agents.workspaces.models import Access, Folder
from agents.workspaces.paths import SHARED, Steps, join, resolve, split, tidy_name
from agents.workspaces.quota import Usage
from agents.workspaces.volumes import Content, Stamp, Volume
from signoff.accounts.models import Member
from signoff.errors import Forbidden, Invalid, Problem, TooLarge
from signoff.text import file_size


@dataclass(frozen=True, kw_only=True)
class Mount(Volume):
    """A team folder, which appears as ``shared/NAME``."""

    name: str
    description: str


@dataclass(frozen=True)
class Workspace:
    own: Volume
    mounts: tuple[Mount, ...]

    @property
    def home(self) -> Path:
        return self.own.path

    def open(self, path: str) -> BinaryIO:
        volume, steps = self._locate(path)
        with explained(path):
            if volume is None or not steps:
                raise failure(errno.EISDIR)
            with open_folder(volume.path, steps[:-1]) as folder:
                return descent.open_file(folder, steps[-1])

    def read(self, path: str, limit_bytes: int) -> bytes:
        with self.open(path) as file:
            if os.fstat(file.fileno()).st_size > limit_bytes:
                raise TooLarge("file_too_large", f"{path} is larger than {file_size(limit_bytes)}.")
            return file.read(limit_bytes)

    def entry(self, path: str) -> Entry:
        volume, steps = self._locate(path)
        if volume is None or not steps:
            return Entry(resolve(path), Kind.FOLDER)
        with explained(path), open_folder(volume.path, steps[:-1]) as folder:
            if details := descent.look_at(folder, steps[-1]):
                return descent.entry_of(resolve(path), details)
        raise Missing(path)

    def entries(self, path: str) -> list[Entry]:
        """Folders first, then by name."""
        volume, steps = self._locate(path)
        if volume is None:
            return [Entry(join(SHARED, mount.name), Kind.FOLDER) for mount in self.mounts]
        with explained(path), open_folder(volume.path, steps) as folder:
            found = [e for e in descent.entries_in(folder, resolve(path)) if e.path != SHARED]
        found.sort(key=lambda entry: (entry.kind != Kind.FOLDER, entry.path.casefold(), entry.path))
        is_root = volume is self.own and not steps
        return [Entry(SHARED, Kind.FOLDER), *found] if is_root and self.mounts else found

    def write(self, path: str, content: Content, *, expected: Stamp | None = None) -> None:
        """A reader sees the old file or the new. With ``expected``, the old must be that one."""
        with self._changing(path) as (volume, steps):
            volume.write(steps, content, expected)

    def save_as_new(self, folder: str, name: str, content: Content) -> str:
        """Replaces nothing. Returns the path, such as ``uploads/report (2).csv``."""
        with self._changing(join(resolve(folder), tidy_name(name))) as (volume, steps):
            return join(resolve(folder), volume.save_as_new(steps, content))

    def free_path(self, folder: str, name: str) -> str:
        """The path that ``save_as_new`` would take now."""
        with self._changing(join(resolve(folder), tidy_name(name))) as (volume, steps):
            return join(resolve(folder), volume.free_name(steps))

    def missing_folders(self, path: str) -> int:
        """How many a write to ``path`` would make."""
        with self._changing(path) as (volume, steps):
            return volume.count_missing(steps[:-1])

    def remove_empty_folders(self, path: str, count: int) -> None:
        """Up to so many of those above ``path``, the innermost first."""
        with suppress(OSError, Problem):
            volume, steps = self.writable_place(path)
            for up in range(1, count + 1):
                volume.remove_empty_folder(steps[:-up])

    def make_folder(self, path: str) -> None:
        with self._changing(path) as (volume, steps):
            volume.make_folder(steps)

    def move(self, path: str, to: str) -> None:
        volume, steps = self.writable_place(path)
        self.entry(path)
        with self._changing(to) as (target, new_steps):
            if target is not volume:
                detail = "Nothing can be moved into or out of a team folder. Upload a copy there."
                raise Invalid("other_folder", detail)
            if new_steps[: len(steps)] != steps:
                volume.move(steps, new_steps)
            elif new_steps != steps:
                raise Invalid("invalid_path", f"{path} cannot be moved into itself.")

    def delete(self, path: str, *, expected: Stamp | None = None) -> None:
        with self._changing(path) as (volume, steps):
            volume.delete(steps, expected)

    def usage(self, path: str = "") -> Usage:
        """Of the home, or of the team folder that ``path`` is in."""
        with explained(path), (self.volume_of(path) or self.own).ledger() as ledger:
            return ledger.usage()

    def room_bytes(self, path: str = "") -> int:
        return self.usage(path).room_bytes

    def forget_usage(self) -> None:
        """For whoever wrote by other means, as a command does. The next check measures afresh."""
        for volume in (self.own, *self.mounts):
            if volume.writable:
                with explained(""), volume.ledger() as ledger:
                    ledger.forget()

    def volume_of(self, path: str) -> Volume | None:
        """None for ``shared``, which only lists the team's folders."""
        return self._locate(path)[0]

    def writable_place(self, path: str) -> tuple[Volume, Steps]:
        volume, steps = self._locate(path)
        if volume is None or not steps:
            detail = f"{resolve(path) or 'The workspace'} is a fixed folder. Give a path inside"
            where = "one of the team's folders, or another name" if volume is None else "it"
            raise Invalid("fixed_folder", f"{detail} {where}.")
        if not volume.writable:
            raise Forbidden("read_only", f"{volume.title} is shared for reading only.")
        return volume, steps

    @contextmanager
    def _changing(self, path: str) -> Iterator[tuple[Volume, Steps]]:
        with explained(path):
            yield self.writable_place(path)

    def _locate(self, path: str) -> tuple[Volume | None, Steps]:
        steps = split(path)
        if steps[:1] != (SHARED,):
            return self.own, steps
        if len(steps) == 1:
            return None, ()
        for mount in self.mounts:
            if mount.name == steps[1]:
                return mount, steps[2:]
        raise Missing(f"The team folder {join(SHARED, steps[1])}")


def workspace_of(team_id: UUID, user_id: UUID) -> Workspace:
    """Reads the user's groups afresh, so call it for each call, and not on the event loop.

    The folders exist afterwards, and so does an empty ``shared`` in the home, to mount on.
    """
    member = Member.objects.select_related("user").filter(team=team_id, user=user_id).first()
    if member is None or not member.may_act:
        raise Forbidden("no_workspace", "Only the team's admins and members have a workspace.")
    home = home_volume(team_id, user_id)
    workspace = Workspace(home, tuple(_mounts_of(member)))
    with explained(""):
        for volume in (home, *workspace.mounts):
            volume.prepare()
        if not os.path.lexists(home.path / SHARED):
            (home.path / SHARED).mkdir(exist_ok=True)
    return workspace


def home_volume(team_id: UUID, user_id: UUID) -> Volume:
    """It checks no permission."""
    limit = settings.LIMITS.workspace_bytes
    return Volume(path=home_of(team_id, user_id), title="The workspace", limit_bytes=limit)


def home_of(team_id: UUID, user_id: UUID) -> Path:
    return Path(settings.DATA_DIR, "workspaces", str(team_id), str(user_id))


def path_of(folder: Folder) -> Path:
    return Path(settings.DATA_DIR, "workspaces", str(folder.team_id), SHARED, str(folder.id))


def _mounts_of(member: Member) -> Iterator[Mount]:
    folders = list(Folder.objects.filter(team=member.team_id, removed=False).order_by("name"))
    groups = set(member.groups.values_list("name", flat=True)) if folders else set()
    for folder in folders:
        if (access := folder.access_for(groups)) != Access.NONE:
            yield Mount(
                name=folder.name,
                description=folder.description,
                path=path_of(folder),
                title=join(SHARED, folder.name),
                limit_bytes=settings.LIMITS.team_folder_bytes,
                writable=access == Access.WRITE,
            )
