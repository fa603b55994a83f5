"""One request to an OpenAI-compatible images endpoint."""

import asyncio
import time
from base64 import b64decode
from dataclasses import dataclass
from typing import Any

import aiohttp
from django.conf import settings
from yarl import URL

from agents.providers import pricing
from agents.providers.address import host_of, request_headers, request_url
from agents.providers.body import dump_body
from agents.providers.draft import usage_of
from agents.providers.errors import Complaint, classify, model_error, quote
from agents.providers.sse import parse_json
from agents.providers.types import Api, Attempt, Endpoint, Failure, ModelError
from signoff.network import outbound


@dataclass(frozen=True, slots=True)
class Drawing:
    """What a request that may be billed came to: an image, or else ``trouble``."""

    attempt: Attempt
    data: bytes = b""
    trouble: str = ""


async def draw(endpoint: Endpoint, prompt: str, size: str | None) -> Drawing:
    """Raises a ``ModelError`` only if the request was turned away, and so costs nothing."""
    started = time.monotonic()
    answer: dict[str, Any] = {}
    try:
        async with asyncio.timeout(endpoint.deadlines.first_token_seconds):
            answer = await _ask(endpoint, {"prompt": prompt} | ({"size": size} if size else {}))
        data, trouble = b64decode(answer["data"][0]["b64_json"]), ""
    except TimeoutError:
        data, trouble = b"", "did not answer in time"
    except aiohttp.ClientError:
        data, trouble = b"", "lost the connection before it had answered"
    except (LookupError, TypeError, ValueError):
        data, trouble = b"", "answered without an image in b64_json"
    counts = answer.get("usage")
    counts = counts if isinstance(counts, dict) else {}
    usage = usage_of(counts.get("input_tokens"), counts.get("output_tokens"), None, None)
    # The published lists price an image model's tokens as text, which would be far too little.
    cost = await pricing.cost(endpoint, usage) if usage and endpoint.prices else None
    attempt = Attempt(endpoint, round((time.monotonic() - started) * 1000), None, usage, cost)
    return Drawing(attempt, data, trouble and f"The model {endpoint.name} {trouble}.")


async def _ask(endpoint: Endpoint, fields: dict[str, Any]) -> dict[str, Any]:
    """Most servers answer with a link unless told otherwise. OpenAI refuses to be told."""
    body = {"model": endpoint.model, **fields}
    try:
        if host_of(endpoint.base_url) != "api.openai.com":
            try:
                return await _post(endpoint, body | {"response_format": "b64_json"})
            except Complaint as complaint:
                if "response_format" not in complaint.text:
                    raise
        return await _post(endpoint, body)
    except Complaint as complaint:
        if complaint.is_refusal or "moderation_blocked" in complaint.codes:
            message = f"The model {endpoint.name} refused: {quote(endpoint, complaint.message)}"
            raise ModelError(Failure.BAD_REQUEST, message) from None
        raise classify(endpoint, complaint) from None
    except (outbound.PrivateAddress, aiohttp.ClientConnectorError) as error:
        raise model_error(endpoint, Failure.UNREACHABLE, str(error)) from None


async def _post(endpoint: Endpoint, body: dict[str, Any]) -> dict[str, Any]:
    url = _url_of(endpoint)
    # A kept connection may be closed just as it is used again. That looks like a lost answer.
    headers = request_headers(endpoint, url) | {"Accept": "application/json", "Connection": "close"}
    client = outbound.client(allow_private=endpoint.allow_private)
    async with client.post(
        url, data=dump_body(body), headers=headers, allow_redirects=False
    ) as response:
        content, is_cut = await outbound.read_up_to(response, settings.LIMITS.upload_bytes)
    if is_cut:
        raise ValueError("The answer is too long.")
    if response.status in (502, 504):  # Behind the gateway, the model may have drawn it.
        raise aiohttp.ServerDisconnectedError
    if response.status != 200:
        raise Complaint.from_bytes(content, response.status, response.headers)
    answer = parse_json(content)
    return answer if isinstance(answer, dict) else {}


def _url_of(endpoint: Endpoint) -> URL:
    url = request_url(Api.OPENAI_CHAT, endpoint.base_url)
    base = url.path.removesuffix("/chat/completions").removesuffix("/responses")
    path = base.removesuffix("/images/generations") + "/images/generations"
    return url.with_path(path, keep_query=True)
