"""A session's events for its page: answers on their way come as HTML, in place of their deltas.

Only the block that is still open is rendered again, and the longer it is, the less often. So the
work for one reader has a ceiling per second, and grows no faster than the answer.
"""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.events.following import ends_draft
from agents.events.stored import EventData
from agents.web.item_rows import MESSAGE_CHARACTERS
from signoff.markdown.stream import MarkdownStream

SHORTEST_PAUSE_SECONDS = 0.05
CHARACTERS_PER_SECOND = 20_000


class _Draft:
    def __init__(self) -> None:
        self._markdown = MarkdownStream()
        self._is_new = True
        # The latest delta, while the page has not been shown it.
        self.unshown: EventData | None = None
        self.due_at = 0.0

    def add(self, delta: EventData) -> None:
        if (room := MESSAGE_CHARACTERS - delta["data"]["offset"]) > 0:
            self._markdown.add(delta["data"]["text"][:room])
            self.unshown = delta

    async def show(self) -> EventData:
        assert self.unshown is not None
        finished, rest = await asyncio.to_thread(self._markdown.render)
        data = {"is_new": self._is_new, "finished": finished, "rest": rest}
        event = self.unshown | {"type": "text.html", "data": data}
        pause = len(self._markdown.open_text) / CHARACTERS_PER_SECOND
        self.due_at = time.monotonic() + max(pause, SHORTEST_PAUSE_SECONDS)
        self._is_new, self.unshown = False, None
        return event


async def with_drafts_as_html(events: AsyncGenerator[EventData]) -> AsyncGenerator[EventData]:
    drafts: dict[str | None, _Draft] = {}
    async with aclosing(events):
        coming = asyncio.ensure_future(anext(events, None))
        try:
            while True:
                due = min((d.due_at for d in drafts.values() if d.unshown), default=None)
                await asyncio.wait([coming], timeout=due and max(due - time.monotonic(), 0))
                if coming.done():
                    if (event := coming.result()) is None:
                        return
                    coming = asyncio.ensure_future(anext(events, None))
                    if not _take(drafts, event):
                        yield event
                for draft in drafts.values():
                    if draft.unshown and draft.due_at <= time.monotonic():
                        yield await draft.show()
        finally:  # A generator cannot be closed while it runs.
            coming.cancel()
            await asyncio.gather(coming, return_exceptions=True)


def _take(drafts: dict[str | None, _Draft], event: EventData) -> bool:
    """True if the event has gone into a draft."""
    if event["type"] != "text.delta":
        if ends_draft(event):
            drafts.pop(event["frame"], None)
        return False
    if event["data"]["offset"] == 0:
        drafts[event["frame"]] = _Draft()
    drafts[event["frame"]].add(event)
    return True
