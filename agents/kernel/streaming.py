"""Answers on their way: pushed to clients in small batches, and saved about once a second.

One process pushes all its drafts together, and saves them together. So the number of messages to
Redis and of commits stays the same however many answers are being streamed.
"""

import asyncio
from contextlib import suppress
from typing import Any

from agents import sql
from agents.events.pushes import SESSIONS
from agents.kernel import faults
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from signoff.db import threads

SHORTEST_PAUSE_SECONDS = 0.03
# With more streams than fit this rate, each gets fewer and larger deltas.
DELTAS_PER_SECOND = 1600
SAVE_SECONDS = 1.0
# After a quiet spell, so that a short answer is never saved and a stalled one soon is.
FIRST_SAVE_SECONDS = 0.2


class Draft:
    """The text of one attempt. ``since``, the session's last event at its start, names it."""

    def __init__(self, streams: "Streams", lease: Lease, state: FrameState) -> None:
        self._streams = streams
        self._lease = lease
        self._state = state
        self._opened = state.frame.draft
        self._address = {
            "turn": str(state.turn_id),
            "frame": str(state.frame_id),
            "since": self._opened["since"],
        }
        self._pushed = {"reasoning": "", "text": ""}
        self._unpushed: dict[str, list[str]] = {"reasoning": [], "text": []}

    def add(self, kind: str, text: str) -> None:
        self._unpushed[kind].append(text)
        self._streams.note(self)

    def close(self) -> None:
        """Push the rest, ahead of the event that ends the draft."""
        self.push()
        self._streams.forget(self)

    def push(self) -> None:
        for kind, pieces in self._unpushed.items():
            if pieces:
                text = "".join(pieces)
                pieces.clear()
                self.announce({"kind": kind, "offset": len(self._pushed[kind]), "text": text})
                self._pushed[kind] += text

    def announce(self, push: dict[str, Any]) -> None:
        SESSIONS.publish(self._lease.session_id, self._address | push)

    def to_save(self) -> sql.DraftToSave:
        self.push()
        return sql.DraftToSave(
            self._state.frame_id, self._lease.number, self._opened | self._pushed
        )


class Streams:
    def __init__(self) -> None:
        self._unpushed: set[Draft] = set()
        self._unsaved: set[Draft] = set()
        self._to_push = asyncio.Event()
        self._to_save = asyncio.Event()

    def note(self, draft: Draft) -> None:
        self._unpushed.add(draft)
        self._unsaved.add(draft)
        self._to_push.set()
        self._to_save.set()

    def forget(self, draft: Draft) -> None:
        self._unpushed.discard(draft)
        self._unsaved.discard(draft)

    async def keep_pushing(self) -> None:
        while await self._to_push.wait():
            self._to_push.clear()
            drafts, self._unpushed = self._unpushed, set()
            for draft in drafts:
                draft.push()
            await asyncio.sleep(max(SHORTEST_PAUSE_SECONDS, len(drafts) / DELTAS_PER_SECOND))

    async def keep_saving(self) -> None:
        while await self._to_save.wait():
            await asyncio.sleep(FIRST_SAVE_SECONDS)
            self._to_save.clear()
            drafts, self._unsaved = self._unsaved, set()
            if drafts:
                await self._save({draft: draft.to_save() for draft in drafts})
                await asyncio.sleep(SAVE_SECONDS - FIRST_SAVE_SECONDS)

    async def _save(self, drafts: dict[Draft, sql.DraftToSave]) -> None:
        with suppress(*threads.DATABASE_TROUBLE):
            await threads.WRITERS.run(_write, list(drafts.values()))
            for draft, saved in drafts.items():
                draft.announce({"saved": {k: len(saved.draft[k]) for k in ("reasoning", "text")}})


def _write(drafts: list[sql.DraftToSave]) -> None:
    with faults.atomic("save_draft"):
        sql.save_drafts(drafts)
