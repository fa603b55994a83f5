"""One request to one model."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO

import aiohttp
from yarl import URL

from agents.providers import anthropic, demo, openai_chat, openai_responses, pricing
from agents.providers.address import request_headers, request_url
from agents.providers.body import dump_body
from agents.providers.draft import UNEXPLAINED_REFUSAL, Draft
from agents.providers.errors import Complaint, classify, model_error, quote
from agents.providers.quirks import Dialect, Quirk
from agents.providers.schemas import loosened
from agents.providers.stream import Reader
from agents.providers.types import (
    Api,
    Attempt,
    Endpoint,
    Failure,
    Listener,
    ModelError,
    Prompt,
    Reply,
    Search,
    Stop,
)
from signoff.network import outbound
from signoff.text import dump_json

SCHEMA_NOTE = "Give your final answer as JSON alone, valid under this JSON Schema: {schema}"

ERROR_BYTES = 64 * 1024
ERROR_SECONDS = 5

_CONNECT = aiohttp.ClientTimeout(connect=20)
_ENCODERS = {
    Api.OPENAI_CHAT: openai_chat.encode,
    Api.OPENAI_RESPONSES: openai_responses.encode,
    Api.ANTHROPIC: anthropic.encode,
}
_DECODERS: dict[Api, type[Draft]] = {
    Api.OPENAI_CHAT: openai_chat.Decoder,
    Api.OPENAI_RESPONSES: openai_responses.Decoder,
    Api.ANTHROPIC: anthropic.Decoder,
}


@dataclass(frozen=True, slots=True)
class Failed:
    attempt: Attempt
    error: ModelError
    # What the server said, if it said anything.
    complaint: Complaint | None = None


async def ask(
    endpoint: Endpoint, prompt: Prompt, dialect: Dialect, listener: Listener
) -> Reply | Failed:
    if endpoint.api is Api.DEMO:
        return await demo.answer(endpoint, prompt, listener)
    draft = _DECODERS[endpoint.api]()
    reader = Reader(endpoint, draft, listener)
    problem: Complaint | ModelError | None = None
    try:
        await _exchange(endpoint, prompt, dialect, reader)
    except Complaint as complaint:
        problem = complaint
    except ModelError as error:
        # Once the server has said why it stopped, all that can be lost is the usage.
        problem = None if draft.stop else error
    search = _note_search(endpoint, prompt, draft)
    attempt = Attempt(endpoint, reader.elapsed_ms, reader.first_token_ms, draft.usage)
    if draft.usage:
        attempt = replace(attempt, cost=await pricing.cost(endpoint, draft.usage))
    if isinstance(problem, ModelError):
        return Failed(attempt, problem)
    if problem and problem.is_refusal:
        explanation = quote(endpoint, problem.message) or UNEXPLAINED_REFUSAL
        return Reply([], Stop.REFUSAL, attempt, explanation, search)
    if problem:
        return Failed(attempt, classify(endpoint, problem), problem)
    refusal = draft.refusal()
    stop = Stop.REFUSAL if refusal else draft.stop or Stop.DONE
    return Reply(draft.finished_parts(), stop, attempt, refusal, search)


def _note_search(endpoint: Endpoint, prompt: Prompt, draft: Draft) -> Search | None:
    if prompt.web_search and endpoint.api is Api.OPENAI_CHAT:
        # This format does not say whether it searched. Its search models always do, once.
        draft.search_log.billed = 1
    if draft.searched and draft.usage:
        draft.usage = replace(draft.usage, searches=draft.searched.billed)
    return draft.searched.finished() if draft.searched else None


async def _exchange(endpoint: Endpoint, prompt: Prompt, dialect: Dialect, reader: Reader) -> None:
    """Leaving it early, by an error or a cancel, closes the connection."""
    try:
        async with reader.deadline, await _send(endpoint, prompt, dialect) as response:
            if response.status != 200:
                body = await _error_body(response)
                raise Complaint.from_bytes(body, response.status, response.headers)
            await reader.read(response)
    except aiohttp.ClientError:
        detail = "the connection was lost in mid-answer"
        raise model_error(endpoint, Failure.BROKEN_STREAM, detail, retryable=True) from None
    except TimeoutError:
        if not reader.deadline.expired():
            raise
        raise reader.timed_out() from None


async def _send(endpoint: Endpoint, prompt: Prompt, dialect: Dialect) -> aiohttp.ClientResponse:
    key = endpoint.api_key.strip()
    if not (key.isascii() and key.isprintable()):
        detail = "it holds a line break or a character that no key has"
        raise model_error(endpoint, Failure.AUTH, detail, advice="Paste the key again.")
    body = _body(endpoint, prompt, dialect)
    try:
        url = request_url(endpoint.api, endpoint.base_url)
        headers = request_headers(endpoint, url)
        if Quirk.BOUND_THINKING in dialect.quirks:
            headers["anthropic-beta"] = anthropic.BOUND_THINKING_BETA
        return await _post(
            outbound.client(allow_private=endpoint.allow_private), url, headers, body
        )
    except (outbound.PrivateAddress, aiohttp.ClientSSLError) as error:
        raise model_error(endpoint, Failure.UNREACHABLE, str(error)) from None
    except ValueError:
        # The error's own text may hold the URL, and so a password.
        detail = "its base URL is not an http:// or https:// address that can be used"
        raise model_error(endpoint, Failure.BAD_REQUEST, detail) from None
    except aiohttp.ClientError as error:
        named = isinstance(error, aiohttp.ClientConnectorError)
        detail = str(error) if named else f"no HTTP answer came: {type(error).__name__}"
        raise model_error(endpoint, Failure.UNREACHABLE, detail, retryable=True) from None


async def _post(
    session: aiohttp.ClientSession, url: URL, headers: dict[str, str], body: bytes
) -> aiohttp.ClientResponse:
    async def post() -> aiohttp.ClientResponse:
        # aiohttp warns about plain bytes beyond a megabyte.
        data = BytesIO(body) if len(body) > 2**20 else body
        return await session.post(
            url, data=data, headers=headers, allow_redirects=False, timeout=_CONNECT
        )

    try:
        return await post()
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError):
        # The server closed a kept connection just as it was taken up, which llama.cpp does after
        # every stream. That is no failure of the model, and is worth no wait.
        return await post()


def _body(endpoint: Endpoint, prompt: Prompt, dialect: Dialect) -> bytes:
    if endpoint.temperature is not None and Quirk.NO_TEMPERATURE in dialect.quirks:
        endpoint = replace(endpoint, temperature=None)
    if Quirk.LOOSE_SCHEMAS in dialect.quirks:
        tools = [replace(tool, parameters=loosened(tool.parameters)) for tool in prompt.tools]
        prompt = replace(prompt, tools=tools)
    if Quirk.SCHEMA_IN_WORDS in dialect.quirks and prompt.output_schema is not None:
        note = SCHEMA_NOTE.format(schema=dump_json(prompt.output_schema))
        prompt = replace(prompt, output_schema=None, tail=f"{prompt.tail}\n\n{note}".strip())
    return dump_body(_ENCODERS[endpoint.api](endpoint, prompt, dialect))


async def _error_body(response: aiohttp.ClientResponse) -> bytes:
    body = b""
    with suppress(aiohttp.ClientError, TimeoutError):
        async with asyncio.timeout(ERROR_SECONDS):
            while chunk := await response.content.read(ERROR_BYTES - len(body)):
                body += chunk
    return body
