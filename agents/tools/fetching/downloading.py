"""One GET, with its redirects.

A redirect is followed only within the site that was asked for. Another site takes another call,
which the rules judge, so that allowing one host never allows those that it points to.
"""

from dataclasses import dataclass

import aiohttp
from yarl import URL

from agents.tools.base import ToolError
from agents.tools.fetching import addresses
from signoff.formats.statuses import status_phrase
from signoff.network import outbound

MAX_REDIRECTS = 5
# Counted after decompression.
MAX_BYTES = 20_000_000

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {
    outbound.AGENT_HEADER: "1",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
}


@dataclass(frozen=True, slots=True)
class Page:
    url: URL
    media_type: str
    charset: str | None
    body: bytes
    # Whether there was more than ``MAX_BYTES``.
    is_cut: bool


@dataclass(frozen=True, slots=True)
class Elsewhere:
    url: URL


async def download(url: URL) -> Page | Elsewhere:
    for _ in range(MAX_REDIRECTS + 1):
        answer = await _get(url)
        if isinstance(answer, Page):
            return answer
        if not addresses.is_same_site(url, answer):
            return Elsewhere(answer)
        url = answer
    raise ToolError(f"The page redirects more than {MAX_REDIRECTS} times. It may need cookies.")


async def _get(url: URL) -> Page | URL:
    client = outbound.client(allow_private=addresses.may_be_private(url))
    try:
        async with client.get(
            url, headers=_HEADERS, allow_redirects=False, max_field_size=32_768
        ) as response:
            status = response.status
            if status in _REDIRECTS and "Location" in response.headers:
                return addresses.redirect_target(url, response.headers["Location"])
            if status >= 300:
                reason = f"HTTP {status} {status_phrase(status)}".strip()
                raise ToolError(f"{url.host} answered {reason}.")
            body, is_cut = await outbound.read_up_to(response, MAX_BYTES)
            return Page(url, response.content_type, response.charset, body, is_cut)
    except outbound.PrivateAddress:
        raise addresses.outbound_refusal(url) from None
    except aiohttp.ClientError as error:
        raise ToolError(f"{url.host} {_cause_of(error)}.") from None


def _cause_of(error: aiohttp.ClientError) -> str:
    match error:
        case aiohttp.ClientConnectorDNSError() | aiohttp.InvalidURL():
            return "is not a known host"
        case aiohttp.ClientSSLError():
            return "has no valid certificate, or does not speak HTTPS"
        case aiohttp.ClientConnectorError():
            return "could not be reached"
    return "broke off, or sent an answer that cannot be read"
