"""How full a home or a team folder is.

The figure is kept in a small file that every change adjusts, so a check reads one line. The
folder is measured again when the figure is old, and before anything is refused on its word.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agents.workspaces.descent import Impassable, everything_in, open_folder
from signoff.errors import Unavailable

# Everything counts as at least this much, so the quota also bounds the number of files.
BLOCK_BYTES = 4096
FRESH_SECONDS = 600
LOCK_SECONDS = 20


@dataclass(frozen=True, slots=True)
class Usage:
    used_bytes: int
    limit_bytes: int

    @property
    def room_bytes(self) -> int:
        return max(self.limit_bytes - self.used_bytes, 0)


def weight(size: int) -> int:
    return max(size, BLOCK_BYTES)


def measure(folder: int, limit_bytes: int) -> int:
    """Counting stops at the limit. What cannot be seen into could hold anything, so it is full."""
    try:
        return _count(folder, limit_bytes)
    except (OSError, Impassable):
        return limit_bytes


def blind_spot(root: Path, limit_bytes: int) -> str:
    """The folder below ``root`` that makes it count as full, if that is the cause."""
    try:
        with suppress(OSError), open_folder(root, ()) as folder:
            _count(folder, limit_bytes)
    except Impassable as path:
        return str(path)
    return ""


def _count(folder: int, limit_bytes: int) -> int:
    total = 0
    for entry in everything_in(folder):
        total += weight(entry.size)
        if total >= limit_bytes:
            break
    return total


class Ledger:
    """Whoever holds it is the only one of Signoff's processes and threads to change the folder."""

    def __init__(self, descriptor: int, root: Path, limit_bytes: int) -> None:
        self._descriptor, self._root, self._limit = descriptor, root, limit_bytes

    def usage(self) -> Usage:
        noted = self._noted()
        return Usage(noted[0], self._limit) if noted else self._measure()

    def has_room(self, added_bytes: int) -> bool:
        if added_bytes <= 0 or added_bytes <= self.usage().room_bytes:
            return True
        return added_bytes <= self._measure().room_bytes

    def add(self, added_bytes: int) -> None:
        if noted := self._noted():
            self._note(max(noted[0] + added_bytes, 0), noted[1])

    def forget(self) -> None:
        os.ftruncate(self._descriptor, 0)

    def _measure(self) -> Usage:
        with open_folder(self._root, ()) as folder:
            used = measure(folder, self._limit)
        self._note(used, int(time.time()))
        return Usage(used, self._limit)

    def _noted(self) -> tuple[int, int] | None:
        try:
            used, limit, measured_at = map(int, os.pread(self._descriptor, 100, 0).split())
        except ValueError:
            return None
        is_fresh = limit == self._limit and 0 <= time.time() - measured_at < FRESH_SECONDS
        return (used, measured_at) if is_fresh else None

    def _note(self, used: int, measured_at: int) -> None:
        os.pwrite(self._descriptor, b"%20d %20d %20d\n" % (used, self._limit, measured_at), 0)


@contextmanager
def hold_ledger(file: Path, root: Path, limit_bytes: int) -> Iterator[Ledger]:
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        _lock(descriptor)
        yield Ledger(descriptor, root, limit_bytes)
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> None:
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.005)
    raise Unavailable("folder_busy", "Another change to this folder is taking long. Try again.")
