"""The API of a site that comes and goes."""

import time
from collections.abc import Iterator
from threading import Event

import requests
from urllib3.exceptions import MaxRetryError
from websockets.sync.client import ClientConnection, connect

from benchmarks.chaos.installation import Installation
from benchmarks.chaos.record import PATIENCE_SECONDS, Input, Json


class GaveUp(Exception):
    """The site stayed away, or the run was halted."""


class Client:
    def __init__(self, site: Installation, halted: Event) -> None:
        self._api = site.api(site.account)
        self._halted = halted

    def get(self, path: str) -> Json | None:
        """None if there is no such thing."""
        response = self._insist("GET", path, None)
        return None if response.status_code == 404 else _read(response)

    def create(self, path: str, body: Json) -> Json:
        return _read(self._insist("POST", path, body))

    def send(self, sent: Input, method: str, path: str) -> None:
        """Send the request once, and note its answer if one comes."""
        response = next(self._tries(method, path, sent.body or None))
        if response is not None:
            sent.status = response.status_code
            if sent.acknowledged and response.content:
                sent.reply = response.json()

    def listen(self, session_id: str, after: int) -> ClientConnection:
        url = f"{self._api.url.replace('http', 'ws')}/ws/sessions/{session_id}?after={after}"
        headers = {"Authorization": self._api.headers["Authorization"]}
        return connect(url, additional_headers=headers, proxy=None, close_timeout=1)

    def _insist(self, method: str, path: str, body: Json | None) -> requests.Response:
        tries = self._tries(method, path, body)
        return next(r for r in tries if r is not None and r.status_code < 500)

    def _tries(
        self, method: str, path: str, body: Json | None
    ) -> Iterator[requests.Response | None]:
        """Each try that reached the site. None for one that got no answer."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self._halted.is_set():
            try:
                yield self._api.request(method, f"/api/v1/{path}", json=body, timeout=30)
            except requests.RequestException as error:
                could_not_connect = isinstance(error.args[0], MaxRetryError)
                if not could_not_connect:
                    yield None
            self._halted.wait(0.2)
        raise GaveUp(f"{method} {path} got no answer.")


def _read(response: requests.Response) -> Json:
    response.raise_for_status()
    return response.json()
