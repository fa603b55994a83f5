"""One signed POST of JSON, bounded in time and in size. It stores and repeats nothing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import aiohttp

from signoff.network import outbound
from signoff.network.signatures import signed_headers


@dataclass(frozen=True)
class Destination:
    url: str
    keys: Sequence[bytes]
    allow_private: bool


@dataclass(frozen=True)
class Answer:
    status: int
    retry_after_seconds: float | None
    body: bytes
    is_cut: bool


class Unanswered(Exception):
    """The text says why. It quotes neither the address nor the receiver, so it may be shown."""


async def post_signed(
    to: Destination, message_id: str, body: bytes, *, seconds: float, answer_bytes: int = 0
) -> Answer:
    """Without ``answer_bytes``, it does not wait for the answer's body. Raises ``Unanswered``."""
    headers = {"Content-Type": "application/json", **signed_headers(message_id, body, to.keys)}
    client = outbound.client(allow_private=to.allow_private)
    try:
        async with (
            asyncio.timeout(seconds),
            client.post(to.url, data=body, headers=headers, allow_redirects=False) as response,
        ):
            read = await outbound.read_up_to(response, answer_bytes) if answer_bytes else None
    except TimeoutError:
        raise Unanswered(f"No answer in {seconds:g} s.") from None
    except outbound.PrivateAddress:
        reason = "The address is private or local, which only the operator may allow."
        raise Unanswered(reason) from None
    except aiohttp.ClientError as error:
        raise Unanswered(_explain(error)) from None
    wait = outbound.seconds_to_wait(response.headers.get("Retry-After", ""))
    return Answer(response.status, wait, *(read or (b"", False)))


def _explain(error: aiohttp.ClientError) -> str:
    match error:
        case aiohttp.ClientConnectorDNSError():
            return "The receiver's name was not found."
        case aiohttp.ClientConnectorCertificateError():
            return "The receiver's certificate is not valid."
        case aiohttp.ClientConnectorError() | aiohttp.InvalidURL():
            return "The receiver could not be reached."
        case aiohttp.ClientResponseError():
            return "The receiver's answer was not HTTP."
    return "The connection was lost before the receiver had answered."
