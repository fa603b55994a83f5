"""The two ways to a server.

The client library speaks httpx2. Its requests are carried by ``signoff.network.outbound``, so that
one guard against private addresses holds for everything that Signoff dials.
"""

import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TextIO

import aiohttp
import httpx2
from django.conf import settings
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from yarl import URL

from agents.mcp import keeper
from agents.mcp.credentials import environment_for, headers_for
from agents.mcp.errors import Lost, Trouble
from agents.mcp.models import Link, Server
from signoff.network import outbound

# aiohttp sets and acts on these itself.
_OF_THE_WIRE = ("host", "connection", "accept-encoding", "content-encoding", "content-length")
_BROKEN = "The connection was lost."


class RequestFailed(httpx2.TransportError):
    """The library makes it the cause of the error that ends the request."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(str(trouble))
        self.trouble = trouble


@asynccontextmanager
async def transport_for(link: Link, errors: TextIO | None) -> AsyncIterator[Any]:
    """``errors`` takes what a command prints there. It may hold secrets, so no log gets it."""
    server, limit = link.server, settings.LIMITS.result_bytes
    async with AsyncExitStack() as stack:
        if server.command:
            errors = errors or stack.enter_context(_nowhere())
            transport = stdio_client(_process_for(server, limit), errors)
        else:
            secret = headers_for(link)
            http = httpx2.AsyncClient(
                transport=_Outbound(server.allow_private, has_secret=bool(secret)),
                headers={**secret, outbound.AGENT_HEADER: "1", "User-Agent": "Signoff"},
                trust_env=False,
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(
                server.url,
                http_client=http,
                max_sse_event_size=limit,
                keep_open_on_network_error=True,
            )
        yield await stack.enter_async_context(transport)


def _process_for(server: Server, line_bytes: int) -> StdioServerParameters:
    """Of the worker's environment, the library adds HOME, LOGNAME, PATH, SHELL, TERM and USER."""
    environment = environment_for(server)
    if not shutil.which(server.command[0], path=environment.get("PATH")):
        raise Trouble("Its program is not installed where turns run.")
    arguments = ["-I", "-S", keeper.__file__, str(os.getpid()), str(line_bytes), *server.command]
    return StdioServerParameters(command=sys.executable, args=arguments, env=environment)


def _nowhere() -> TextIO:
    return open(os.devnull, "w")


class _Outbound(httpx2.AsyncBaseTransport):
    """Errors of aiohttp are not quoted: they hold the URL, which may hold a secret."""

    def __init__(self, allow_private: bool, *, has_secret: bool) -> None:
        self._allow_private, self._has_secret = allow_private, has_secret

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            response = await self._send(request)
            if trouble := self._objection(request, response.status):
                response.close()
                raise trouble
        except Trouble as error:
            # A GET takes up the answer to a request that has already arrived.
            raise RequestFailed(error if request.method == "POST" else Lost(_BROKEN)) from None
        headers = [h for h in response.raw_headers if h[0].decode().lower() not in _OF_THE_WIRE]
        return httpx2.Response(response.status, headers=headers, stream=_Body(response))

    async def _send(self, request: httpx2.Request) -> aiohttp.ClientResponse:
        try:
            return await outbound.client(allow_private=self._allow_private).request(
                request.method,
                URL(str(request.url), encoded=True),
                headers={k: v for k, v in request.headers.items() if k not in _OF_THE_WIRE},
                data=await request.aread() or None,
                allow_redirects=False,
            )
        except outbound.PrivateAddress as error:
            raise Trouble(str(error)) from None
        except aiohttp.ClientSSLError:
            raise Trouble("Its TLS certificate or handshake failed.") from None
        except (aiohttp.ClientConnectorError, aiohttp.InvalidURL):
            raise Trouble("It could not be reached.") from None
        except aiohttp.ClientError:
            raise Lost(_BROKEN) from None

    def _objection(self, request: httpx2.Request, status: int) -> Trouble | None:
        """Without a secret, the library follows a redirect that stays within the origin."""
        if 300 <= status < 400 and self._has_secret:
            return Trouble("It redirects, and a token goes only to the address that was saved.")
        if request.headers.get("mcp-method") == "server/discover":
            return None  # An earlier revision may answer anything, and is then asked in its way.
        if status in (401, 403):
            what = "refused the token" if self._has_secret else "wants a token"
            return Trouble(f"It {what} (HTTP {status}).")
        if status == 429:
            return Trouble("It has had too many requests (HTTP 429).")
        return Lost(f"It answered HTTP {status}.") if status >= 500 else None


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """The library bounds each event of a stream."""
        limit, length = settings.LIMITS.result_bytes, 0
        is_stream = self._response.ok and self._response.content_type == "text/event-stream"
        try:
            async for chunk in self._response.content.iter_any():
                length += len(chunk)
                if length > limit and not is_stream:
                    raise RequestFailed(Lost(f"Its answer was longer than {limit:,} bytes."))
                yield chunk
        except aiohttp.ClientError:
            raise RequestFailed(Lost(_BROKEN)) from None

    async def aclose(self) -> None:
        self._response.close()
