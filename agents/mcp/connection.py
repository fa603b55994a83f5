"""One connection through the official client. Its users see plain JSON and our own errors."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any, Protocol, TextIO

import anyio
import mcp_types as types
from django.conf import settings
from mcp import Client, MCPError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import SessionNotFoundError

from agents.mcp.credentials import redact, redact_prose
from agents.mcp.errors import Lost, Refusal, Trouble
from agents.mcp.models import Link
from agents.mcp.transports import RequestFailed, transport_for
from signoff.text import dump_json_quickly

MOST_PAGES = 100
# A server that keeps announcing changes is asked no more often than this.
RELIST_SECONDS = 2.0
RESUBSCRIBE_SECONDS = 30.0
_AS_LISTED = "signoff/listed"
# The library reports a broken or unreadable answer with these, as if the server had.
_NO_ANSWER = (types.CONNECTION_CLOSED, types.PARSE_ERROR, types.INVALID_REQUEST)
_BROKEN = "The connection ended, or the answer was unreadable or longer than {limit:,} bytes."
_NO_URLS = "It wants the user to open a web page, which Signoff does not offer."


class Caller(Protocol):
    """Whoever has a call under way on the connection."""

    async def on_progress(
        self, progress: float, total: float | None, message: str | None
    ) -> None: ...

    async def on_question(self, message: str, form: dict[str, Any]) -> dict[str, Any]: ...


class Connection:
    """It carries one call at a time: earlier revisions do not say which call a question is for."""

    def __init__(
        self,
        link: Link,
        on_change: Callable[["Connection"], Awaitable[object]] | None = None,
        errors: TextIO | None = None,
    ) -> None:
        self.link = link
        self.protocol = ""
        self._on_change = on_change
        self._caller: Caller | None = None
        self._changed = asyncio.Event()
        self._scope = anyio.CancelScope()
        # The outcome of connecting. It is no exception, since nobody may be there to take it.
        self._opened: asyncio.Future[Client | Exception] = asyncio.Future()
        # The library's contexts must be left by the task that entered them.
        self.task = asyncio.create_task(self._hold(errors), context=contextvars.Context())

    def close(self) -> None:
        self._scope.cancel()

    async def list_tools(self) -> list[dict[str, Any]]:
        """Raises only ``Trouble``. The first time, it waits for the connection too."""
        seconds = self.link.server.connect_timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                with _translated():
                    return await self._list_pages(await self._client())
        except TimeoutError:
            raise Trouble(f"It did not answer within {seconds} s.") from None
        except Refusal:
            raise Trouble(
                "It does not list tools as an MCP server does. Check its address."
            ) from None

    async def call(self, name: str, arguments: dict[str, Any], caller: Caller) -> dict[str, Any]:
        """Cancelling this tells the server to stop."""
        self._caller = caller
        try:
            with _translated():
                client = await self._client()
                result = await client.call_tool(name, arguments, None, caller.on_progress)
        finally:
            self._caller = None
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    async def _client(self) -> Client:
        opened = await asyncio.shield(self._opened)
        if isinstance(opened, Exception):
            raise opened
        return opened

    async def _list_pages(self, client: Client) -> list[dict[str, Any]]:
        self.protocol = client.protocol_version
        listing: list[dict[str, Any]] = []
        cursor, room = None, settings.LIMITS.result_bytes
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools = [tool.meta[_AS_LISTED] for tool in page.tools if tool.meta]
            text = dump_json_quickly(tools)
            listing += tools if redact(self.link, text) == text else redact_prose(self.link, tools)
            if not (cursor := page.next_cursor):
                return listing
            if (room := room - len(text)) < 0:
                break
        raise Trouble("Its list of tools does not end.")

    async def _hold(self, errors: TextIO | None) -> None:
        failure: Exception = Trouble("The connection was closed.")
        try:
            with self._scope:
                async with self._new_client(errors) as client, anyio.create_task_group() as group:
                    self._opened.set_result(client)
                    if self._on_change:
                        group.start_soon(self._listen, client)
                    await self._follow_changes()
        except Exception as error:
            failure = error
        finally:
            if not self._opened.done():
                self._opened.set_result(failure)

    def _new_client(self, errors: TextIO | None) -> Client:
        return Client(
            transport_for(self.link, errors),
            mode="legacy" if self.link.server.handshake else "auto",
            client_info=types.Implementation(name="Signoff", version=version("signoff")),
            message_handler=self._on_message,
            elicitation_callback=self._on_question,
            elicitation_capabilities=types.ElicitationCapability(
                form=types.FormElicitationCapability()
            ),
            middleware=[_list_leniently, _assume_complete],
            cache=None,
            # It would run a server's patterns on ``re``, and drop the result of a call that ran.
            validate_tool_results=False,
        )

    async def _follow_changes(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            if self._on_change:
                await self._on_change(self)
            await asyncio.sleep(RELIST_SECONDS)

    async def _listen(self, client: Client) -> None:
        """The current revision announces changes only to those who subscribe.

        A server or a proxy may end a subscription at any time, and nothing is replayed.
        """
        if not ((tools := client.server_capabilities.tools) and tools.list_changed):
            return
        with suppress(ListenNotSupportedError, MCPError):
            while True:
                with suppress(SubscriptionLost):
                    async with client.listen(tools_list_changed=True) as subscription:
                        async for _ in subscription:
                            self._changed.set()
                await asyncio.sleep(RESUBSCRIBE_SECONDS)
                self._changed.set()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._changed.set()

    async def _on_question(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        if self._caller is None or not isinstance(params, types.ElicitRequestFormParams):
            return types.ElicitResult(action="cancel")
        try:
            answer = await self._caller.on_question(params.message, params.requested_schema)
        except ValueError as error:
            return types.ErrorData(code=types.INVALID_PARAMS, message=str(error))
        return types.ElicitResult.model_validate(answer)


async def _list_leniently(message: Any, call_next: Any) -> Any:
    """The library would refuse a whole listing for one odd tool, so it is shown only outlines."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    tools = [t for t in result["tools"] if isinstance(t, dict) and isinstance(t.get("name"), str)]
    return result | {"tools": [_outline(tool) for tool in tools]}


async def _assume_complete(message: Any, call_next: Any) -> Any:
    """The protocol says so of a result that names no type, but the library would refuse it."""
    result = await call_next(message)
    return {"resultType": "complete"} | result if message.method == "tools/call" else result


def _outline(tool: dict[str, Any]) -> dict[str, Any]:
    """The properties stay, since they may name headers that a call has to carry."""
    schema: dict[str, Any] = {"type": "object"}
    match tool.get("inputSchema"):
        case {"properties": dict(properties)}:
            schema["properties"] = {k: v for k, v in properties.items() if isinstance(v, dict)}
    return {"name": tool["name"], "inputSchema": schema, "_meta": {_AS_LISTED: tool}}


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _translate(error) from None


def _translate(error: BaseException) -> Exception:
    """Whatever is not known to have had no effect may have had one."""
    match error:
        case BaseExceptionGroup():
            return _translate(error.exceptions[0])
        case Trouble():
            return error
        case MCPError(__cause__=RequestFailed(trouble=trouble)):
            return trouble
        case SessionNotFoundError():
            return Trouble("It has forgotten the session.")
        case MCPError() if error.code == types.URL_ELICITATION_REQUIRED:
            return Refusal(_NO_URLS)
        case MCPError() if error.code not in _NO_ANSWER:
            return Refusal(error.message)
    return Lost(_BROKEN.format(limit=settings.LIMITS.result_bytes))
