"""An answer on its way: pushed to clients in small batches, and saved about once a second."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from agents import sql
from agents.feeds import SESSIONS
from agents.kernel import faults
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from signoff import threads

PUSH_SECONDS = 0.03
FIRST_SAVE_SECONDS = 0.2
SAVE_SECONDS = 1.0


class Draft:
    """The text of one attempt. ``since``, the session's last event at its start, names it."""

    def __init__(self, lease: Lease, state: FrameState) -> None:
        self._lease = lease
        self._state = state
        self._address = {
            "turn": str(state.turn_id),
            "frame": str(state.frame_id),
            "since": state.frame.draft["since"],
        }
        self._model = state.frame.draft["model"]
        self._pushed = {"reasoning": "", "text": ""}
        self._unpushed: dict[str, list[str]] = {"reasoning": [], "text": []}
        self._pushed_at = 0.0
        self._push_timer: asyncio.TimerHandle | None = None
        self._save_timer: asyncio.TimerHandle | None = None
        self._saving: asyncio.Task[None] | None = None
        self._loop = asyncio.get_running_loop()

    def add(self, kind: str, text: str) -> None:
        self._unpushed[kind].append(text)
        if self._push_timer is None:
            wait = self._pushed_at + PUSH_SECONDS - time.monotonic()
            self._push_timer = self._loop.call_later(max(wait, 0), self._push)
        if self._save_timer is None:
            wait = SAVE_SECONDS if self._saving else FIRST_SAVE_SECONDS
            self._save_timer = self._loop.call_later(wait, self._start_saving)

    async def finish(self) -> None:
        """Push the rest, and see that no save lands after the transaction that comes next."""
        self._push()
        self.abandon()
        if self._saving:
            await self._saving

    def abandon(self) -> None:
        for timer in (self._push_timer, self._save_timer):
            if timer:
                timer.cancel()

    def _push(self) -> None:
        if self._push_timer:
            self._push_timer.cancel()
        self._push_timer, self._pushed_at = None, time.monotonic()
        for kind, pieces in self._unpushed.items():
            if pieces:
                text = "".join(pieces)
                pieces.clear()
                delta = {"kind": kind, "offset": len(self._pushed[kind]), "text": text}
                SESSIONS.publish(self._lease.session_id, self._address | delta)
                self._pushed[kind] += text

    def _start_saving(self) -> None:
        if self._saving and not self._saving.done():
            self._save_timer = self._loop.call_later(SAVE_SECONDS, self._start_saving)
            return
        self._save_timer = None
        self._push()
        draft = {"since": self._address["since"], "model": self._model, **self._pushed}
        self._saving = self._loop.create_task(self._save(draft))

    async def _save(self, draft: dict[str, Any]) -> None:
        with suppress(*threads.DATABASE_TROUBLE):
            await threads.WRITERS.run(self._write, draft)
            saved = {kind: len(draft[kind]) for kind in self._pushed}
            SESSIONS.publish(self._lease.session_id, self._address | {"saved": saved})

    def _write(self, draft: dict[str, Any]) -> None:
        faults.reach("save_draft", "before")
        sql.save_draft(self._state.frame_id, self._state.turn_id, self._lease.number, draft)
        faults.reach("save_draft", "after")
