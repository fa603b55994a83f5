"""The base of every WebSocket: it signs the caller in, and then only sends, or answers a ping."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from autobahn.exception import Disconnected
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, QueryDict, parse_cookie
from django.http.request import split_domain_port, validate_host
from django.utils import timezone

from signoff.accounts.access import member_for_user
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.api.authentication import bearer_of
from signoff.api.rates import count_request
from signoff.db import threads
from signoff.errors import Forbidden, Problem
from signoff.text import dump_json_quickly
from signoff.web.revoking import forward_while_allowed

logger = logging.getLogger(__name__)

Stream = AsyncGenerator[Mapping[str, Any]]

CLOSED_FOR_ACCESS = 4403
CLOSED_FOR_ERROR = 4500


class FeedConsumer(AsyncWebsocketConsumer):
    channel_layer_alias = ""  # Pushes come through ``signoff.push``, once for the whole process.
    _sender: asyncio.Task[None] | None = None

    def authorise(self, member: Member) -> None:
        """On a database thread, and again whenever access may have changed. Raise to refuse."""

    def stream(self, member: Member) -> Stream:
        raise NotImplementedError

    async def connect(self) -> None:
        try:
            member = await threads.read(self._open)
        except (Problem, *threads.DATABASE_TROUBLE):
            await self.close()
            return
        await self.accept()
        self._sender = asyncio.create_task(self._send_all(member))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """A page cannot see the protocol's own pings, so this is how it finds a dead socket."""
        if text_data == "ping":
            with suppress(Disconnected):
                await self.send(text_data="pong")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # Not in ``disconnect``, which a server that is stopping does not call.
            if self._sender:
                self._sender.cancel()

    def _open(self) -> Member:
        member = self._admit()
        if member.token:
            count_request(member)
        return member

    def _admit(self) -> Member:
        headers = {
            key.decode("latin-1"): value.decode("latin-1") for key, value in self.scope["headers"]
        }
        # A browser sends its cookie with a socket that any other site opens.
        own_page = _is_own_origin(headers.get("origin", ""), headers.get("host", ""))
        member = identify(headers if own_page else headers | {"cookie": ""})
        member.require_scope(Scope.READ)
        self.authorise(member)
        return member

    def _readmit(self, member: Member) -> None:
        """A cookie that has moved on to another team must not keep the old team's stream.

        Nor may it give the new team's to a page of the old one, which names itself in ``?member=``.
        """
        of_page = QueryDict(self.scope["query_string"]).get("member") or str(member.id)
        if self._admit() != member or of_page != str(member.id):
            raise Forbidden("team_changed", "This browser has switched team or user.")

    async def _send_event(self, event: Mapping[str, Any]) -> None:
        await self.send(text_data=dump_json_quickly(event))

    async def _send_all(self, member: Member) -> None:
        try:
            events = self.stream(member)
            check = partial(self._readmit, member)
            await forward_while_allowed(
                events, self._send_event, member.user_id, check, until=member.access_ends_at
            )
        except Disconnected:
            pass  # The client left while an event was on its way.
        except Problem as problem:
            with suppress(Disconnected):
                await self._send_event(farewell(problem))
                await self.close(CLOSED_FOR_ACCESS)
        except Exception as error:
            if not isinstance(error, threads.DATABASE_TROUBLE):
                logger.exception("A socket failed.")
            await self.close(CLOSED_FOR_ERROR)


def farewell(problem: Problem) -> dict[str, Any]:
    """The last event of a socket or a stream whose caller may no longer have it."""
    data, at = {"code": problem.code, "message": problem.detail}, timezone.now().isoformat()
    return {
        "seq": None,
        "type": "access.ended",
        "turn": None,
        "frame": None,
        "at": at,
        "data": data,
    }


def identify(headers: Mapping[str, str]) -> Member:
    """The caller behind a long-lived connection, read afresh from the database."""
    member = bearer_of(headers.get("authorization", ""))
    if member is None:
        key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        user = get_user(request)
        member = member_for_user(user, request.session)
        if member is None and user.is_authenticated:
            raise Forbidden("no_team", "You are no longer in any team.")
    if member is None:
        raise Forbidden("not_signed_in", "You are signed out. Sign in again to go on.")
    return member


def _is_own_origin(origin: str, host: str) -> bool:
    if origin and origin == settings.PUBLIC_URL:
        return True
    allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return allowed and origin in (f"http://{host}", f"https://{host}")
