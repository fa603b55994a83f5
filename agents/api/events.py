from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from django.db import connection
from django.http import HttpRequest, StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import access_session
from agents.events.following import follow_session
from agents.events.stored import MAX_SEQ, parse_seq, read_events
from agents.models import EventType
from signoff.api.hints import named
from signoff.api.operations import operation
from signoff.api.queries import Limited, Query, choice
from signoff.api.streams import event_stream
from signoff.api.views import ApiView
from signoff.errors import Problem, Unavailable
from signoff.sockets import farewell, identify
from signoff.text import dump_json_quickly


class After(Query):
    after = serializers.IntegerField(
        default=0, min_value=0, max_value=MAX_SEQ, help_text="The `seq` of the last that you have."
    )


class EventFilters(After, Limited):
    type = choice(EventType.values, "With this, a page may be empty and still have a `next`.")


class EventPage(TypedDict):
    results: list[Annotated[Any, named("Event")]]
    next: str | None


class Events(ApiView):
    @operation("list_events", EventPage, query=EventFilters)
    def get(self, request: Request, id: str) -> Response:
        """List events.

        The stored ones, in order.
        """
        session = access_session(self.member, id)
        after, type = self.query["after"], self.query.get("type")
        events = read_events(session.id, after, self.page_size)
        last = after + len(events)
        following = self.link(after=last) if last < session.last_seq else None
        results = [event for event in events if type in (None, event["type"])]
        return Response({"results": results, "next": following})


class EventStream(ApiView):
    @operation(
        "stream_events",
        media=["text/event-stream"],
        query=After,
        headers={"Last-Event-ID": "Takes the place of `after` when a client connects again."},
    )
    def get(self, request: Request, id: str) -> StreamingHttpResponse:
        """Follow events.

        Server-sent events: those after `after`, and then each as it happens, with the live ones in
        between. `event` is the type, `id` the `seq`, and `data` the whole event.
        """
        session = access_session(self.member, id)
        resumed = request.headers.get("Last-Event-ID")
        after = parse_seq(resumed, "Last-Event-ID") if resumed else self.query["after"]
        connection.close()  # Back to the pool for as long as the stream lasts.
        check = partial(_check_access, request._request, id)
        return event_stream(_follow(session.id, after), self.member, check, _last_words)


def _check_access(request: HttpRequest, session_id: str) -> None:
    access_session(identify(request.headers), session_id)


async def _follow(session_id: UUID, after: int) -> AsyncGenerator[str]:
    async with aclosing(follow_session(session_id, after)) as events:
        async for event in events:
            yield _as_server_sent(event)


def _last_words(problem: Problem) -> str:
    """While the database is away the stream just ends, and the client connects again."""
    return "" if isinstance(problem, Unavailable) else _as_server_sent(farewell(problem))


def _as_server_sent(event: Mapping[str, Any]) -> str:
    seq = f"id: {event['seq']}\n" if event["seq"] else ""
    return f"{seq}event: {event['type']}\ndata: {dump_json_quickly(event)}\n\n"
