"""HTTP requests to addresses that users typed in: models, tools and webhooks.

Callers set their own deadlines and pass ``allow_redirects=False``, so that a key goes only to
the address that it was saved with.
"""

import asyncio
import math
import socket
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from signoff.network.addresses import is_private

# On every request that an agent causes. Signoff's own API refuses those that carry it.
AGENT_HEADER = "Signoff-Agent"

_clients: dict[tuple[asyncio.AbstractEventLoop, bool], aiohttp.ClientSession] = {}


class PrivateAddress(Exception):
    """The request was refused, and nothing was sent."""

    def __init__(self, host: str) -> None:
        super().__init__(
            f"{host} is a private or local address. Only the operator may point Signoff at one."
        )


def client(*, allow_private: bool) -> aiohttp.ClientSession:
    """The running loop's session. It keeps connections open, so do not close it after use."""
    key = (asyncio.get_running_loop(), allow_private)
    if key not in _clients:
        _clients[key] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, resolver=None if allow_private else _PublicResolver()
            ),
            middlewares=() if allow_private else (_refuse_private_literal,),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            headers={"User-Agent": "Signoff"},
        )
    return _clients[key]


async def close_clients() -> None:
    """Close the running loop's sessions. Call it before the loop ends."""
    for allow_private in (False, True):
        if session := _clients.pop((asyncio.get_running_loop(), allow_private), None):
            await session.close()


async def read_up_to(response: aiohttp.ClientResponse, limit_bytes: int) -> tuple[bytes, bool]:
    """The start of the body, after decompression, and whether there was more."""
    body = bytearray()
    while len(body) <= limit_bytes and (chunk := await response.content.read(2**16)):
        body += chunk
    return bytes(memoryview(body)[:limit_bytes]), len(body) > limit_bytes


def seconds_to_wait(retry_after: str) -> float | None:
    """Read a Retry-After header, which holds either seconds or a date."""
    with suppress(ValueError):
        if 0 <= float(retry_after) < math.inf:
            return float(retry_after)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return max(0, mktime_tz(date) - time.time())
    return None


def names_private_address(url: str) -> bool:
    """Whether the URL is private on its face. Names are resolved only when a request is made."""
    try:
        return is_private(URL(url.strip()).raw_host or "")
    except ValueError:
        return False


class _PublicResolver(aiohttp.ThreadedResolver):
    """Checks the very addresses that are dialled, so a name cannot change in between."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await super().resolve(host, port, family)
        if any(is_private(result["host"]) for result in results):
            raise PrivateAddress(host)
        return results


async def _refuse_private_literal(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp does not show literal addresses to the resolver."""
    host = request.url.raw_host or ""
    if is_private(host):
        raise PrivateAddress(host)
    return await send(request)
