"""A web process: Daphne with a limit on request bodies, and the services on its event loop."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, TypeVar
from urllib.parse import parse_qs

from daphne import server as daphne  # Before the rest of Twisted: this installs the reactor.
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from django.urls import get_resolver
from prometheus_client import Gauge
from twisted.internet.defer import Deferred

from signoff.asgi import application
from signoff.errors import Unavailable
from signoff.monitoring.logs import capture_stray_errors, log_access
from signoff.process import stopping
from signoff.process.loading import loading
from signoff.process.services import start_services, stop_services
from signoff.web.pacing import paced
from signoff.web.problems import CONTENT_TYPE, body_too_large, problem_body, problem_response

P = TypeVar("P")

MULTIPART_FRAMING_BYTES = 65_536
LINGER_SECONDS = 10
CLOSE_SECONDS = 2
STALLED_SECONDS = 1
DOWNLOAD_STALLED_SECONDS = 120
CLOSED_FOR_RESTART = 1012

OPEN_SOCKETS = Gauge("signoff_open_sockets", "WebSockets that this process holds.")
OPEN_STREAMS = Gauge("signoff_open_streams", "Event streams and waits that this process holds.")


def serve(listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Run until SIGTERM or SIGINT."""
    capture_stray_errors()
    loop = daphne.twisted_loop
    # Imports every view now, and not during the first request.
    with loading():
        get_resolver().check()
    loop.run_until_complete(start_services(run_turns=not settings.REDIS_URL))
    try:
        _Server(listener, on_ready).run()
    finally:
        loop.run_until_complete(stop_services())


class _Request(WebRequest):  # type: ignore[misc]
    """Daphne reads a whole body before the application runs, so only here can one be refused."""

    _refused = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse a multipart body in memory, at ten times its size.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self._heard_at = time.monotonic()

    @property
    def is_under_way(self) -> bool:
        """Whether it is being answered, or is still arriving and has not stalled."""
        is_arriving = time.monotonic() - self._heard_at < STALLED_SECONDS
        return self.application_queue is not None or is_arriving

    @property
    def is_following(self) -> bool:
        """An event stream or a ``?wait``: it may last for minutes, and is safe to ask again."""
        if self.application_queue is None or self.method != b"GET":
            return False
        if self._response_started:
            return b"text/event-stream" in self.responseHeaders.getRawHeaders(b"content-type", [])
        return "wait" in parse_qs(self.query_string.decode())

    @property
    def is_download(self) -> bool:
        return bool(self.channel) and self.responseHeaders.hasHeader(b"content-disposition")

    def send_away(self) -> None:
        if self.application_queue is None:
            return
        if not self._response_started:
            detail = "This server is stopping, and did not finish the request. Try again."
            response = problem_response(Unavailable("stopping", detail))
            headers = [(name.encode(), value.encode()) for name, value in response.items()]
            self.handle_reply({"type": "http.response.start", "status": 503, "headers": headers})
            self.handle_reply({"type": "http.response.body", "body": response.content})
        elif self.is_following:  # Any other answer must not look complete.
            self.handle_reply({"type": "http.response.body"})

    def handle_reply(self, message: dict[str, Any]) -> None:
        if stopping.has_begun() and self.channel and not self._response_started:
            # The client's next request then goes to another process.
            self.setHeader(b"connection", b"close")
            self.channel.persistent = False
        super().handle_reply(message)

    def gotLength(self, length: int | None) -> None:
        content_type = self.getHeader(b"content-type") or b""
        self._is_upload = content_type.lower().startswith(b"multipart/form-data")
        if self._is_upload:
            self._room = settings.LIMITS.upload_bytes + MULTIPART_FRAMING_BYTES
        else:
            self._room = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        super().gotLength(length)
        if length is not None and length > self._room:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        self._room -= len(data)
        if self._room < 0 and not self._refused:
            self._refuse()
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self._refused:
            self.channel.loseConnection()
            return
        headers = self.requestHeaders
        # Any client could move the site's URLs with this header.
        headers.removeHeader(b"daphne-root-path")
        if headers.hasHeader(b"transfer-encoding"):
            # Django takes a form without a length for an empty one.
            headers.removeHeader(b"transfer-encoding")
            headers.setRawHeaders(b"content-length", [b"%d" % self.content.tell()])
        super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        self._refused = True
        self.content.close()
        self.requestHeaders.removeHeader(b"expect")  # Or Twisted would ask for the body.
        body = problem_body(body_too_large(upload=self._is_upload))
        head = (
            "HTTP/1.1 413 Content Too Large\r\nConnection: close\r\n"
            f"Content-Type: {CONTENT_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        # Many clients read nothing until they have sent everything, and closing now would reset
        # the connection and lose the answer. What they still send is dropped.
        daphne.twisted_loop.call_later(LINGER_SECONDS, self.transport.abortConnection)


def _pacing(protocol: Any, message: dict[str, Any]) -> AbstractAsyncContextManager[None]:
    """A follower that is dropped loses nothing: it comes back with the last seq that it has."""
    follower_seconds = settings.LIMITS.slow_client_seconds
    if message["type"] == "websocket.send" and protocol.state == protocol.STATE_OPEN:
        transport = protocol.transport
        transport.unregisterProducer()  # At first, the HTTP channel that the socket began as.
        return paced(transport, transport, follower_seconds)
    if message.get("more_body") and (channel := protocol.channel):
        if protocol.is_download:
            return paced(channel, channel.transport, DOWNLOAD_STALLED_SECONDS)
        if protocol.is_following:
            return paced(channel, channel.transport, follower_seconds)
    return nullcontext()


class _Factory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = _Request
        return protocol


class _Server(daphne.Server):  # type: ignore[misc]
    def __init__(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        super().__init__(
            application,
            endpoints=["adopted"],
            signal_handlers=False,
            action_logger=log_access,
            request_buffer_size=65_536,
            websocket_max_message_size=settings.LIMITS.socket_message_bytes,
            websocket_max_frame_size=settings.LIMITS.socket_message_bytes,
            ready_callable=self._accept,
            server_name="signoff",
        )
        self.endpoints: list[str] = []  # Daphne insists on one, but the socket is bound already.
        self._listener = listener
        self._on_ready = on_ready

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        async with _pacing(protocol, message):
            await super().handle_reply(protocol, message)

    def _accept(self) -> None:
        # Tell a client that its message was too large, instead of only dropping the connection.
        self.ws_factory.setProtocolOptions(failByDrop=False)
        listener = self._listener
        listener.setblocking(False)
        self._port = daphne.reactor.adoptStreamPort(
            listener.fileno(), listener.family, _Factory(self)
        )
        listener.close()
        stopping.on_signal(daphne.twisted_loop, self._ask_to_stop)
        OPEN_SOCKETS.set_function(lambda: len(self._open(WebSocketProtocol)))
        OPEN_STREAMS.set_function(lambda: sum(r.is_following for r in self._open(_Request)))
        self._on_ready()

    def _open(self, kind: type[P]) -> list[P]:
        return [
            protocol
            for protocol, details in list(self.connections.items())
            if isinstance(protocol, kind) and "disconnected" not in details
        ]

    def _ask_to_stop(self) -> None:
        self._port.stopListening()
        self._draining = daphne.twisted_loop.create_task(self._drain())
        self._draining.add_done_callback(lambda _: self.stop())

    async def _drain(self) -> None:
        """Send away those who only follow, and wait for the other requests to be answered."""
        deadline = time.monotonic() + stopping.REQUEST_SECONDS
        while True:
            is_late = time.monotonic() > deadline
            for protocol in self._open(WebSocketProtocol):
                self._close_socket(protocol)
            for request in self._open(_Request):
                if request.is_following or is_late:
                    request.send_away()
            await asyncio.sleep(0.05)  # Also lets the last words leave their buffers.
            if is_late or not any(request.is_under_way for request in self._open(_Request)):
                return

    def _close_socket(self, protocol: WebSocketProtocol) -> None:
        if protocol.state == protocol.STATE_OPEN:
            self.protocol_disconnected(protocol)  # What its consumer still sends is dropped.
            protocol.sendCloseFrame(code=CLOSED_FOR_RESTART)

    def kill_all_applications(self) -> Deferred[None]:
        # Daphne's own fails on a request that is still arriving, and waits without a bound.
        return Deferred.fromFuture(daphne.twisted_loop.create_task(self._cancel_applications()))

    async def _cancel_applications(self) -> None:
        tasks = [details.get("application_instance") for details in self.connections.values()]
        if cancelled := [task for task in tasks if task and task.cancel()]:
            await asyncio.wait(cancelled, timeout=CLOSE_SECONDS)
