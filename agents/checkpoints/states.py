"""Names for the states of a file: the digest of its bytes, or ``NO_FILE``."""

import os
from dataclasses import dataclass
from hashlib import file_digest, sha256

from agents.workspaces.descent import Missing
from agents.workspaces.places import Workspace
from agents.workspaces.volumes import ABSENT, Stamp, stamp_of
from signoff.limits import MEGABYTE

NO_FILE = "absent"
# No tool writes as much. A larger file is known by its stamp, and is not read.
_MOST_HASHED_BYTES = 64 * MEGABYTE


@dataclass(frozen=True)
class Sight:
    state: str = NO_FILE
    stamp: Stamp = ABSENT
    data: bytes | None = None


def state_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def look(workspace: Workspace, path: str, *, read_up_to: int = -1) -> Sight:
    """A folder or a link is a ``Problem``."""
    try:
        file = workspace.open(path)
    except Missing:
        return Sight()
    with file:
        details = os.fstat(file.fileno())
        stamp = stamp_of(details)
        if details.st_size <= read_up_to:
            data = file.read(details.st_size)
            return Sight(state_of(data), stamp, data)
        if details.st_size > _MOST_HASHED_BYTES:
            return Sight("-".join(map(str, stamp)), stamp)
        return Sight(file_digest(file, "sha256").hexdigest(), stamp)  # type: ignore[call-overload]
