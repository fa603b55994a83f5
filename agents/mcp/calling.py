"""One call to a server's tool. It is sent once, whatever happens."""

import asyncio
import json
from typing import Any

from agents.mcp import texts
from agents.mcp.credentials import redact
from agents.mcp.definitions import Definition, is_same, source_of
from agents.mcp.errors import Lost, Refusal, Trouble
from agents.mcp.models import Link, Server
from agents.mcp.pool import Listing, pool
from agents.mcp.results import read_result
from agents.tools.base import Live, OutcomeUnknown, Output, ToolContext, ToolError
from agents.tools.question_forms import checked_form
from signoff.text import shorten

MOST_QUESTIONS = 5
_MESSAGE_CHARACTERS = 10_000


def longest_call(server: Server) -> int:
    """A wait for a place, a dead connection, a new one, the call, and its questions."""
    waits = 2 * server.timeout_seconds + 2 * server.connect_timeout_seconds
    return waits + MOST_QUESTIONS * server.question_timeout_seconds + 30


async def call_tool(
    link: Link, tool: Definition, context: ToolContext, arguments: dict[str, Any]
) -> Output:
    server, theirs = link.server, _as_theirs(tool["renamed"], arguments)
    try:
        async with pool().lend(link, context.user_id) as (connection, listing):
            _require_unchanged(server, tool, listing)
            async with _Call(link, context.live) as call:
                result = await connection.call(tool["source"]["name"], theirs, call)
    except Lost as lost:
        notice = texts.LOST.format(server=server.name, problem=lost)
        raise OutcomeUnknown(notice, notice=notice) from None
    except Trouble as trouble:
        notice = texts.DOWN.format(server=server.name, problem=trouble)
        raise ToolError(texts.NOT_SENT.format(notice=notice), notice=notice) from None
    except Refusal as refusal:
        message = shorten(redact(link, str(refusal)), _MESSAGE_CHARACTERS)
        raise ToolError(texts.REFUSED.format(message=message)) from None
    return await read_result(link, context, result)


def _as_theirs(renamed: dict[str, str], arguments: dict[str, Any]) -> dict[str, Any]:
    """Under the server's own name, an argument would pass the rules that are about it."""
    for ours, theirs in renamed.items():
        if theirs in arguments:
            raise ToolError(texts.MISNAMED.format(ours=ours, theirs=theirs))
    return {renamed.get(name, name): value for name, value in arguments.items()}


def _require_unchanged(server: Server, tool: Definition, listing: Listing) -> None:
    """What was judged, and perhaps approved, is the stored definition."""
    present = next((each for each in listing if each["name"] == tool["source"]["name"]), {})
    if not is_same(source_of(present), tool["source"]):
        notice = texts.REDEFINED.format(server=server.name, tool=tool["name"])
        raise ToolError(texts.REDEFINED_FOR_MODEL.format(notice=notice), notice=notice)


class _Call:
    """Holds the call to its deadline, which stands still while a person is asked."""

    def __init__(self, link: Link, live: Live) -> None:
        self._link, self._live = link, live
        self._deadline = asyncio.timeout(link.server.timeout_seconds)
        self._one_question = asyncio.Lock()
        self._asked = 0
        self._has_ended = False

    async def __aenter__(self) -> "_Call":
        await self._deadline.__aenter__()
        return self

    async def __aexit__(self, *exception: Any) -> None:
        self._has_ended = True
        try:
            await self._deadline.__aexit__(*exception)
        except TimeoutError:
            raise Lost(texts.TIMED_OUT.format(seconds=self._link.server.timeout_seconds)) from None
        if self._asked and isinstance(exception[1], Trouble):
            # The answer goes in a second request. The first one has been acted on.
            raise Lost(str(exception[1])) from None

    async def on_progress(self, progress: float, total: float | None, message: str | None) -> None:
        if not self._has_ended:
            amount = f"{progress:g}/{total:g}" if total else f"{progress:g}"
            self._live.show(f"{amount} {self._readable(message or '')}".rstrip() + "\n")

    async def on_question(self, message: str, form: dict[str, Any]) -> dict[str, Any]:
        """Raises ``ValueError`` for a form that cannot be shown."""
        server = self._link.server
        question = {
            "title": texts.QUESTION_TITLE.format(server=server.name),
            "question": self._readable(message),
            "form": checked_form(form),
            "server": server.name,
        }
        async with self._one_question:
            self._asked += 1
            is_wanted = self._is_under_way and self._asked <= MOST_QUESTIONS
            answer = await self._ask(question) if is_wanted else None
        if answer:
            return {"action": "accept", "content": json.loads(answer)}
        return {"action": "cancel" if answer is None else "decline"}

    async def _ask(self, question: dict[str, Any]) -> str | None:
        clock = asyncio.get_running_loop().time
        left = (self._deadline.when() or 0) - clock()
        self._deadline.reschedule(None)
        try:
            return await self._live.ask(question, self._link.server.question_timeout_seconds)
        finally:
            if self._is_under_way:
                self._deadline.reschedule(clock() + left)

    @property
    def _is_under_way(self) -> bool:
        return not (self._has_ended or self._deadline.expired())

    def _readable(self, text: str) -> str:
        return shorten(redact(self._link, text), _MESSAGE_CHARACTERS)
