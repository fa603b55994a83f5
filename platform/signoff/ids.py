"""Ids are version 7 UUIDs: made without the database, and in order of creation."""

import random
import threading
import time
from datetime import datetime
from uuid import UUID

from signoff.errors import NotFound

_random = random.SystemRandom()
_lock = threading.Lock()
_last_tick = 0


def new_id() -> UUID:
    global _last_tick
    with _lock:
        # A tick is 1/4096 of a millisecond, so that ids from one process never tie.
        tick = _last_tick = max(_last_tick + 1, time.time_ns() * 4096 // 1_000_000)
    milliseconds, fraction = divmod(tick, 4096)
    return UUID(
        int=milliseconds << 80 | 7 << 76 | fraction << 64 | 2 << 62 | _random.getrandbits(62)
    )


def first_id_at(at: datetime) -> UUID:
    """Every id that was made before then is smaller."""
    return UUID(int=int(at.timestamp() * 1000) << 80)


def parse_id(value: str | UUID, what: str) -> UUID:
    """Read an id that a user gave. Ids are opaque, so a malformed one is merely missing."""
    try:
        return UUID(str(value))
    except ValueError:
        raise NotFound(what) from None
