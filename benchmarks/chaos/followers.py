"""A client that follows a session's events, and resumes after the last one that it has."""

import json
import random
import threading
from collections.abc import Callable
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection

from benchmarks.chaos.client import Client
from benchmarks.chaos.record import EventLog, Json


class Follower:
    """It logs whatever comes and mends nothing, so that a gap or a double reaches the checker."""

    def __init__(
        self,
        client: Client,
        session_id: str,
        *,
        on_event: Callable[[Json], None] = lambda _: None,
        hang_up_chance: float = 0,
    ) -> None:
        self.log = EventLog()
        self.seq = 0
        self._client, self._session_id = client, session_id
        self._on_event = on_event
        self._hang_up_chance = hang_up_chance
        self._chance = random.Random(session_id)
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> "Follower":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join()

    def _follow(self) -> None:
        while not self._leaving.is_set():
            with (
                suppress(OSError, WebSocketException),
                self._client.listen(self._session_id, self.seq) as socket,
            ):
                self._hear(socket)
            self._leaving.wait(0.25)

    def _hear(self, socket: ClientConnection) -> None:
        heard: list[Json] = []
        self.log.connections.append(heard)
        while not self._leaving.is_set():
            try:
                event = json.loads(socket.recv(0.2))
            except TimeoutError:
                continue
            heard.append(event)
            if event["seq"]:
                self._on_event(event)
                self.seq = event["seq"]
            if self._chance.random() < self._hang_up_chance:
                return
