"""A web process: Daphne with a limit on request bodies, and the services on its event loop."""

import asyncio
import signal
import socket
from collections.abc import Callable
from typing import Any

from daphne import server as daphne  # Before the rest of Twisted: this installs the reactor.
from daphne.http_protocol import HTTPFactory, WebRequest
from django.conf import settings
from django.urls import get_resolver
from twisted.internet.defer import Deferred

from signoff.asgi import application
from signoff.logs import log_access
from signoff.problems import CONTENT_TYPE, body_too_large, problem_body
from signoff.services import start_services, stop_services

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
MULTIPART_FRAMING_BYTES = 65_536
LINGER_SECONDS = 10
CLOSE_SECONDS = 5


def serve(listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Run until SIGTERM or SIGINT."""
    loop = daphne.twisted_loop
    # Imports every view now, and not during the first request.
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

    def _accept(self) -> None:
        # Tell a client that its message was too large, instead of only dropping the connection.
        self.ws_factory.setProtocolOptions(failByDrop=False)
        listener = self._listener
        listener.setblocking(False)
        self._port = daphne.reactor.adoptStreamPort(
            listener.fileno(), listener.family, _Factory(self)
        )
        listener.close()
        for number in STOP_SIGNALS:
            daphne.twisted_loop.add_signal_handler(number, self._ask_to_stop)
        self._on_ready()

    def _ask_to_stop(self) -> None:
        for number in STOP_SIGNALS:
            daphne.twisted_loop.remove_signal_handler(number)
        self._port.stopListening()
        self.stop()

    def kill_all_applications(self) -> Deferred[None]:
        # Daphne's own fails on a request that is still arriving, and waits without a bound.
        return Deferred.fromFuture(daphne.twisted_loop.create_task(self._cancel_applications()))

    async def _cancel_applications(self) -> None:
        tasks = [details.get("application_instance") for details in self.connections.values()]
        if cancelled := [task for task in tasks if task and task.cancel()]:
            await asyncio.wait(cancelled, timeout=CLOSE_SECONDS)
