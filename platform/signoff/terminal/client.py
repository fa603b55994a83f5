"""Requests to a Signoff site, repeated where that is safe."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2

from signoff.errors import Invalid, Problem, Unavailable

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8000"
# A site that has answered once gets about a minute to come back, which covers a restart.
_PAUSES_SECONDS = (0.25, 0.5, 1, 2, 4, 8, 15, 30)
_LONGEST_PAUSE_SECONDS = 60
# A stream sends a keep-alive every 15 seconds.
_TIMEOUT = httpx2.Timeout(45, connect=10)
_PASSING = (429, 502, 503, 504)


class Refused(Problem):
    """The site's own answer."""


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._has_answered = False
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx2.Client(base_url=f"{url}/api/v1/", headers=headers, timeout=_TIMEOUT)

    @classmethod
    def from_environment(cls, url: str | None) -> "Client":
        """The token is never an argument, which other users of the machine could read."""
        url = url or os.environ.get("SIGNOFF_URL") or os.environ.get("SIGNOFF_PUBLIC_URL")
        origin = _parse_origin(url or DEFAULT_URL)
        token = os.environ.get("SIGNOFF_TOKEN", "").strip()
        if not (token and token.isascii() and token.isprintable()):
            detail = f"Set SIGNOFF_TOKEN to an API token. Make one at {origin}/accounts/tokens."
            raise Invalid("no_token", detail)
        return cls(origin, token)

    def get(self, path: str) -> Json:
        return self._ask(self._http.build_request("GET", path))

    def post(self, path: str, body: Json) -> Json:
        """Its key makes a second attempt harmless."""
        headers = {"Idempotency-Key": str(uuid4()), "Content-Type": "application/json"}
        request = self._http.build_request("POST", path, content=json.dumps(body), headers=headers)
        return self._ask(request)

    def all(self, path: str) -> Iterator[Json]:
        page = self.get(path)
        yield from page["results"]
        while page["next"]:  # Only its query is followed: the token goes to no other address.
            page = self.get(f"{urlsplit(path).path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def events(self, session: str, after: int) -> Iterator[Json]:
        """Each stored event once, however often the connection drops."""
        path, pauses = f"sessions/{session}/events/stream", iter(_PAUSES_SECONDS)
        while True:
            request = self._http.build_request("GET", path, headers={"Last-Event-ID": str(after)})
            response = self._send(request, stream=True)
            try:
                with suppress(httpx2.TransportError):
                    for line in _lines(response):
                        if line.startswith((b": keep-alive", b"data:")):
                            pauses = iter(_PAUSES_SECONDS)
                        if line.startswith(b"data:"):
                            event = json.loads(line[5:])
                            if event["type"] == "access.ended":
                                raise Refused(event["data"]["code"], event["data"]["message"])
                            after = event["seq"] or after
                            yield event
            finally:
                response.close()
            if (pause := next(pauses, None)) is None:
                raise Unavailable("unreachable", f"{self.url} keeps closing the stream of events.")
            time.sleep(pause)

    def _ask(self, request: httpx2.Request) -> Json:
        response = self._send(request)
        with suppress(ValueError):
            if isinstance(answer := response.json(), dict):
                return answer
        raise self._not_signoff(response)

    def _send(self, request: httpx2.Request, *, stream: bool = False) -> httpx2.Response:
        pauses = iter(_PAUSES_SECONDS)
        while True:
            asked = 0
            try:
                response = self._http.send(request, stream=stream)
                if response.is_success:
                    self._has_answered = True
                    return response
                response.read()
            except httpx2.TransportError as error:
                cause = str(error) or type(error).__name__
                problem: Problem = Unavailable("unreachable", f"Cannot reach {self.url}: {cause}")
                passes = self._has_answered
            else:
                problem = self._problem_in(response)
                wish = response.headers.get("Retry-After", "")
                asked = int(wish) if wish.isdecimal() else 0
                passes = bool(asked) or (self._has_answered and response.status_code in _PASSING)
            pause = next(pauses, None)
            if not passes or pause is None or asked > _LONGEST_PAUSE_SECONDS:
                raise problem
            time.sleep(max(pause, asked))

    def _problem_in(self, response: httpx2.Response) -> Problem:
        with suppress(ValueError, KeyError, TypeError):
            problem = response.json()
            return Refused(problem["code"], problem["detail"])
        return self._not_signoff(response)

    def _not_signoff(self, response: httpx2.Response) -> Problem:
        detail = f"{self.url} did not answer as Signoff does (HTTP {response.status_code})."
        if location := response.headers.get("Location"):
            detail += f" It redirects to {location}."
        return Unavailable("not_signoff", f"{detail} Check --url or SIGNOFF_URL.")


def _lines(response: httpx2.Response) -> Iterator[bytes]:
    """Only whole ones, and split at line feeds alone: an event may hold U+2028."""
    rest = bytearray()
    for chunk in response.iter_bytes():
        *whole, last = chunk.split(b"\n")
        for line in whole:
            yield bytes(rest) + line
            rest.clear()
        rest += last


def _parse_origin(url: str) -> str:
    with suppress(httpx2.InvalidURL):
        parsed = httpx2.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host:
            return f"{parsed.scheme}://{parsed.netloc.decode()}"
    raise Invalid("invalid_url", "The site's address must look like https://signoff.example.com.")
