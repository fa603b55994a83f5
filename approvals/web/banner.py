"""The banner of a team that is paused, for pages that are already open."""

from django.template.loader import render_to_string
from django.utils import timezone

from agents.events.stored import EventData
from signoff.accounts.models import Member
from signoff.db import threads
from signoff.push import Push


class Banner:
    def __init__(self, member: Member) -> None:
        self._member = member
        self._html: str | None = None
        self._revision: int | None = None

    async def news(self, pushes: list[Push]) -> list[EventData]:
        """It is rendered at first, and again whenever the team's configuration has changed."""
        revision = max((push["revision"] for push in pushes if "revision" in push), default=None)
        if self._html is not None and revision in (None, self._revision):
            return []
        html = await threads.read(render_to_string, "frame/_paused.html", {"member": self._member})
        before, self._html, self._revision = self._html, html, revision
        if html == before:
            return []
        at, data = timezone.now().isoformat(), {"html": html.strip()}
        return [EventData(seq=None, type="banner.html", turn=None, frame=None, at=at, data=data)]
