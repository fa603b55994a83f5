"""The server itself, on a free loopback port and a thread of its own."""

import asyncio
import itertools
import json
import socket
import threading
import traceback
from collections import deque
from concurrent.futures import Future
from contextlib import suppress

from aiohttp import web

from tests.scripted import streams
from tests.scripted.replies import Fail, HangUp, Raw, fail, sse
from tests.scripted.requests import Effect, ModelRequest
from tests.scripted.strictness import violations

_APIS = {
    "chat/completions": "openai-chat",
    "responses": "openai-responses",
    "messages": "anthropic",
}


class ScriptedServer:
    def __init__(self, port=0):
        self._listening = socket.create_server(("127.0.0.1", port))
        self.origin = f"http://127.0.0.1:{self._listening.getsockname()[1]}"
        self.url = f"{self.origin}/v1"
        self.requests = []
        self.violations = []
        self.effects = []
        self.drawings = []
        self._script = deque()
        self._respond = lambda request: fail(400, "The scripted server has no reply left.")
        self._tools = {}
        self._call_numbers = itertools.count(1)

    def __enter__(self):
        self._stopped = Future()
        self._thread = threading.Thread(
            target=asyncio.run, args=(self._serve(),), name="scripted", daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stopped.set_result(None)
        self._thread.join()

    def script(self, *replies):
        """Queue replies, one for each request."""
        self._script.extend(replies)

    def respond_with(self, respond):
        """Answer with ``respond(request)`` whenever no reply is queued."""
        self._respond = respond

    def tool_url(self, name):
        return f"{self.origin}/tools/{name}"

    def tool(self, name, result="ok", *, status=200, headers=None, hold=None, drop=False):
        """``result`` is text, bytes, a JSON value, or a function of the arguments."""
        self._tools[name] = (result, status, headers, hold, drop)

    async def _serve(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/tools/{name}", self._run_tool)
        # It answers at once and with JSON, so it is scripted as a tool is.
        app.router.add_post("/v1/{name:images/generations}", self._run_tool)
        app.router.add_post(f"/v1/{{route:{'|'.join(_APIS)}}}", self._run_model)
        app.router.add_post("/openai/deployments/{name}/{route:chat/completions}", self._run_model)
        # A handler is cancelled when its client leaves, which is how a hold sees the drop.
        runner = web.AppRunner(
            app, handler_cancellation=True, access_log=None, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.SockSite(runner, self._listening, backlog=1024).start()
        await asyncio.wrap_future(self._stopped)
        await runner.cleanup()

    async def _run_tool(self, http):
        name, arguments = http.match_info["name"], await http.json()
        (self.effects if http.path.startswith("/tools/") else self.drawings).append(
            Effect(name, arguments, http.headers.get("Idempotency-Key"), http.headers)
        )
        result, status, headers, hold, drop = self._tools.get(name, ("ok", 200, None, None, False))
        if hold:
            await hold.pause()
        if drop:
            http.transport.close()
        if callable(result):
            result = await asyncio.to_thread(result, arguments)
        return _whole(result, status, headers)

    async def _run_model(self, http):
        raw = await http.read()
        request = ModelRequest(
            api=_APIS[http.match_info["route"]],
            body=json.loads(raw),
            raw=raw,
            headers=http.headers,
            path=http.path_qs,
            peer=http.transport.get_extra_info("peername"),
        )
        self.requests.append(request)
        reply = await self._reply_to(request)
        if isinstance(reply, Fail):
            return _whole(reply.body, reply.status, reply.headers)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            if isinstance(reply, HangUp):
                http.transport.close()
            elif isinstance(reply, Raw):
                await _send_raw(http, response, reply)
            else:
                ids = reply.ids or [f"call_{next(self._call_numbers)}" for _ in reply.calls]
                await _send_answer(http, response, request.api, reply, ids)
        return response

    async def _reply_to(self, request):
        problems = violations(request.api, request.body)
        if not problems:
            if self._script:
                return self._script.popleft()
            try:
                return await asyncio.to_thread(self._respond, request)
            except Exception:
                problems = [f"the script raised: {traceback.format_exc()}"]
        self.violations += problems
        return fail(400, "Invalid request: " + "; ".join(problems))


def _whole(body, status, headers):
    if isinstance(body, str):
        return web.Response(text=body, status=status, headers=headers)
    if isinstance(body, bytes):
        return web.Response(body=body, status=status, headers=headers)
    return web.json_response(body, status=status, headers=headers)


async def _send_answer(http, response, api, answer, ids):
    events = list(streams.events(api, answer, ids))
    half_way = events.index(streams.HALF_WAY)
    await response.prepare(http)
    await response.write(sse(*events[:half_way]))
    if answer.hold:
        await answer.hold.pause()
    if answer.cut:
        http.transport.close()
    elif answer.error:
        await response.write_eof(sse(streams.error_event(api, answer.error)))
    else:
        await response.write_eof(sse(*events[half_way + 1 :]))


async def _send_raw(http, response, reply):
    response.headers.update({"Content-Type": reply.content_type, **reply.headers})
    await response.prepare(http)
    for chunk in reply.chunks:
        await response.write(chunk)
    if reply.hold:
        await reply.hold.pause()
    if reply.cut:
        http.transport.close()
    while reply.repeat:
        await response.write(reply.repeat)
        await asyncio.sleep(0.005)
