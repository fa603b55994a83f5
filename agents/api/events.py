import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import connection
from django.http import HttpRequest, StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session
from agents.events import EventData, parse_seq, read_events
from agents.following import follow_session
from signoff import threads
from signoff.accounts.models import Member
from signoff.api.views import ApiView
from signoff.errors import Problem
from signoff.revoking import forward_while_allowed
from signoff.sockets import farewell, identify
from signoff.text import dump_json_quickly

KEEP_ALIVE_SECONDS = 15


class Events(ApiView):
    def get(self, request: Request, id: str) -> Response:
        session = access_session(self.member, id)
        after = parse_seq(request.query_params.get("after", ""), "after")
        events = read_events(session.id, after, self.page_size)
        last = after + len(events)
        following = self.link(after=last) if last < session.last_seq else None
        return Response({"results": events, "next": following})


class EventStream(ApiView):
    def get(self, request: Request, id: str) -> StreamingHttpResponse:
        session = access_session(self.member, id)
        if resumed := request.headers.get("Last-Event-ID"):
            after = parse_seq(resumed, "Last-Event-ID")
        else:
            after = parse_seq(request.query_params.get("after", ""), "after")
        connection.close()  # Back to the pool for as long as the stream lasts.
        check = partial(_check_access, request._request, id)
        return StreamingHttpResponse(
            _as_server_sent(follow_session(session.id, after), self.member, check),
            content_type="text/event-stream",
            headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
        )


def _check_access(request: HttpRequest, session_id: str) -> None:
    access_session(identify(request.headers), session_id)


async def _as_server_sent(
    events: AsyncGenerator[EventData], member: Member, check: Callable[[], None]
) -> AsyncIterator[str]:
    """While the database is away the stream just ends, and the client connects again."""
    queue: asyncio.Queue[str] = asyncio.Queue(maxsize=100)

    async def put(event: Mapping[str, Any]) -> None:
        seq = f"id: {event['seq']}\n" if event["seq"] else ""
        await queue.put(f"{seq}event: {event['type']}\ndata: {dump_json_quickly(event)}\n\n")

    async def fill() -> None:
        with suppress(*threads.DATABASE_TROUBLE):
            try:
                await forward_while_allowed(
                    events, put, member.user_id, check, until=member.access_ends_at
                )
            except Problem as problem:
                await put(farewell(problem))
        await queue.put("")

    filling = asyncio.create_task(fill())
    try:
        chunk = ": connected\n\n"
        while chunk:
            yield chunk
            try:
                chunk = await asyncio.wait_for(queue.get(), KEEP_ALIVE_SECONDS)
            except TimeoutError:
                chunk = "" if filling.done() else ": keep-alive\n\n"
    finally:
        filling.cancel()
