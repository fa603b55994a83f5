"""The inbox's WebSocket."""

import asyncio
from typing import Any

from django.db.models import Count, Max, Q, QuerySet
from django.http import QueryDict
from django.urls import path
from django.utils import timezone

from agents.events.stored import EventData, show_events
from agents.models import Event
from approvals.inbox.access import pending_count, requests_of, visible_requests
from approvals.inbox.feed import INBOXES
from approvals.models import Request
from approvals.web.banner import Banner
from signoff.accounts.models import Member
from signoff.db import threads
from signoff.push import Push
from signoff.sockets import FeedConsumer, Stream

# Between two counts, each of which reads all that is pending.
PAUSE_SECONDS = 0.2


class InboxConsumer(FeedConsumer):
    """Sends the events of the caller's requests, and ``inbox.count`` at first and on a change.

    With ``?scope=team``, the events are of all that the caller may see. Nothing is replayed. A
    client reads the lists when it connects. Pages add ``banner=html`` for the pause banner.
    The count also stands in for an event whose push was lost, even if the number is the same.
    """

    async def stream(self, member: Member) -> Stream:
        query = QueryDict(self.scope["query_string"])
        of_team = query.get("scope") == "team"
        banner = Banner(member) if query.get("banner") == "html" else None
        with INBOXES.subscribe(member.team_id) as subscription:
            pushes: list[Push] = []
            count = told = None
            while True:
                events, pending, state = await threads.read(_read, member, pushes, of_team)
                for event in events:
                    yield event
                if events:
                    told = state
                missed = state != told and any("changed_at" in push for push in pushes)
                if pending != count or missed:
                    count, told = pending, state
                    yield _count_event(count)
                for event in await banner.news(pushes) if banner else ():
                    yield event
                await asyncio.sleep(PAUSE_SECONDS)
                pushes = await subscription.take()


def _read(
    member: Member, pushes: list[Push], of_team: bool
) -> tuple[list[EventData], int, dict[str, Any]]:
    """The events, the member's count, and a value that changes with any pending request."""
    # Read again, since its role may have changed.
    current = Member.objects.select_related("user").filter(id=member.id).first()
    if current is None:
        return [], 0, {}
    of_team = of_team and current.oversees
    requests = visible_requests(current) if of_team else requests_of(current)
    events = _events(requests, pushes)
    pending = requests.filter(status=Request.Status.PENDING)
    state = pending.aggregate(count=Count("id"), latest=Max("updated_at"))
    return events, pending_count(current) if of_team else state["count"], state


def _events(requests: QuerySet[Request], pushes: list[Push]) -> list[EventData]:
    pointers = [Q(session=p["session"], seq=p["seq"]) for p in pushes if "seq" in p]
    if not pointers:
        return []
    rows = list(Event.objects.filter(Q(*pointers, _connector=Q.OR)).order_by("at", "seq"))
    about = requests.filter(id__in=[row.subject_id for row in rows])
    visible = set(about.values_list("id", flat=True))
    return show_events([row for row in rows if row.subject_id in visible])


def _count_event(pending: int) -> EventData:
    at = timezone.now().isoformat()
    return EventData(
        seq=None, type="inbox.count", turn=None, frame=None, at=at, data={"pending": pending}
    )


urlpatterns = [path("ws/inbox", InboxConsumer.as_asgi())]  # type: ignore[arg-type]
