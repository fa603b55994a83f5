"""The base of every WebSocket: it signs the caller in, and then only sends."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from importlib import import_module
from typing import Any, TypeVar

from autobahn.exception import Disconnected
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from signoff import threads
from signoff.accounts.access import member_for_user
from signoff.accounts.models import Member
from signoff.accounts.tokens import member_for_token
from signoff.errors import Forbidden, Problem
from signoff.text import dump_json_quickly

logger = logging.getLogger(__name__)

T = TypeVar("T")
Stream = AsyncGenerator[Mapping[str, Any]]

# Access is checked again before anything is sent, if it was last checked longer ago than this.
RECHECK_SECONDS = 30.0
CLOSED_FOR_ACCESS = 4403
CLOSED_FOR_ERROR = 4500


class FeedConsumer(AsyncWebsocketConsumer):
    channel_layer_alias = ""  # Pushes come through ``signoff.push``, once for the whole process.
    _sender: asyncio.Task[None] | None = None

    def authorise(self, member: Member) -> None:
        """On a database thread, now and then. Raise a ``Problem`` to refuse."""

    def stream(self, member: Member) -> Stream:
        raise NotImplementedError

    async def connect(self) -> None:
        try:
            member = await threads.read(self._admit)
        except (Problem, *threads.DATABASE_TROUBLE):
            await self.close()
            return
        await self.accept()
        self._sender = asyncio.create_task(self._send_all(member))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # Not in ``disconnect``, which a server that is stopping does not call.
            if self._sender:
                self._sender.cancel()

    def _admit(self) -> Member:
        headers = {
            key.decode("latin-1"): value.decode("latin-1") for key, value in self.scope["headers"]
        }
        # A browser sends its cookie with a socket that any other site opens.
        own_page = _is_own_origin(headers.get("origin", ""), headers.get("host", ""))
        member = identify(headers if own_page else headers | {"cookie": ""})
        self.authorise(member)
        return member

    async def _send_all(self, member: Member) -> None:
        try:
            async with aclosing(while_allowed(self.stream(member), self._admit)) as events:
                async for event in events:
                    await self.send(text_data=dump_json_quickly(event))
        except Disconnected:
            pass  # The client left while an event was on its way.
        except Problem:
            await self.close(CLOSED_FOR_ACCESS)
        except Exception as error:
            if not isinstance(error, threads.DATABASE_TROUBLE):
                logger.exception("A socket failed.")
            await self.close(CLOSED_FOR_ERROR)


async def while_allowed(
    stream: AsyncGenerator[T], check: Callable[[], object]
) -> AsyncGenerator[T]:
    """End with the ``Problem`` that ``check`` raises. An idle stream costs no checks."""
    # Sockets that opened together, as after a restart, are not all checked together.
    checked_at = time.monotonic() - random.uniform(0, RECHECK_SECONDS / 2)
    async with aclosing(stream):
        async for item in stream:
            if time.monotonic() - checked_at >= RECHECK_SECONDS:
                await threads.read(check)
                checked_at = time.monotonic()
            yield item


def identify(headers: Mapping[str, str]) -> Member:
    """The caller behind a long-lived connection, read afresh from the database."""
    scheme, _, secret = headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() == "bearer":
        member = member_for_token(secret.strip())
    else:
        key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        member = member_for_user(get_user(request), request.session)
    if member is None:
        raise Forbidden("not_signed_in", "Sign in, or send a bearer token.")
    return member


def _is_own_origin(origin: str, host: str) -> bool:
    if origin and origin == settings.PUBLIC_URL:
        return True
    allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return allowed and origin in (f"http://{host}", f"https://{host}")
