"""Reading one streamed answer, within its deadlines and its size."""

import asyncio
from collections.abc import Iterator

from aiohttp import ClientResponse

from agents.providers.draft import Draft
from agents.providers.errors import Complaint, model_error
from agents.providers.sse import DONE, Event, EventParser, parse_json
from agents.providers.types import Endpoint, Failure, Listener, ModelError

REPLY_CHARACTERS = 4_000_000
STREAM_BYTES = 128 * 1024 * 1024

# After the reason for stopping, how long to wait for the usage. After the last event, how long
# to wait for the end of the body, without which the connection cannot be used again.
USAGE_SECONDS = 5.0
END_SECONDS = 0.2


class Reader:
    def __init__(self, endpoint: Endpoint, draft: Draft, listener: Listener) -> None:
        self._endpoint = endpoint
        self._draft = draft
        self._listener = listener
        self._parser = EventParser()
        self._saw_event = False
        self._clock = asyncio.get_running_loop().time
        self._started = self._clock()
        self._last_moment = self._started + endpoint.deadlines.total_seconds
        self.first_token_ms: int | None = None
        self.deadline = asyncio.timeout_at(self._within(endpoint.deadlines.first_token_seconds))

    @property
    def elapsed_ms(self) -> int:
        return round((self._clock() - self._started) * 1000)

    async def read(self, response: ClientResponse) -> None:
        received = 0
        while chunk := await response.content.readany():
            received += len(chunk)
            self._take(self._parser.feed(chunk))
            if received > STREAM_BYTES or self._draft.size > REPLY_CHARACTERS:
                detail, advice = "it is too long to be an answer", "Give it an output limit."
                raise model_error(self._endpoint, Failure.BROKEN_STREAM, detail, advice=advice)
        self._take(self._parser.close())
        if self._draft.stop is None:
            raise self._why_unfinished(response)

    def timed_out(self) -> ModelError:
        deadlines = self._endpoint.deadlines
        in_total = self.deadline.when() == self._last_moment
        if in_total:
            detail = f"not finished after {deadlines.total_seconds:g} s"
        elif self.first_token_ms is None:
            detail = f"no answer after {deadlines.first_token_seconds:g} s"
        else:
            detail = f"the answer stalled for {deadlines.progress_seconds:g} s"
        return model_error(self._endpoint, Failure.TIMEOUT, detail, retryable=not in_total)

    def _take(self, events: Iterator[Event]) -> None:
        draft = self._draft
        before = (draft.written, draft.stop, draft.closed)
        try:
            self._decode(events)
        finally:
            draft.tell(self._listener)
        if draft.written and self.first_token_ms is None:
            self.first_token_ms = self.elapsed_ms
        if (draft.written, draft.stop, draft.closed) != before and not self.deadline.expired():
            seconds = self._endpoint.deadlines.progress_seconds
            if draft.stop:
                seconds = min(seconds, END_SECONDS if draft.closed else USAGE_SECONDS)
            self.deadline.reschedule(self._within(seconds))

    def _decode(self, events: Iterator[Event]) -> None:
        draft = self._draft
        try:
            for event in events:
                self._saw_event = True
                if event is DONE or draft.closed:
                    draft.close()
                elif _is_error(event):
                    raise Complaint(event)
                else:
                    draft.read(event)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            # To skip an event would be to lose words or arguments without a trace.
            if draft.stop is None:
                detail = f"an event could not be read: {type(error).__name__}: {error}"
                raise model_error(
                    self._endpoint, Failure.BROKEN_STREAM, detail, retryable=True
                ) from None

    def _why_unfinished(self, response: ClientResponse) -> Exception:
        stray = bytes(self._parser.stray)
        try:
            body = parse_json(stray)
        except ValueError:
            body = None
        for value in body if isinstance(body, list) else [body]:
            if isinstance(value, dict) and _is_error(value):
                return Complaint(value)
        if stray.strip() and not self._saw_event and response.content_type != "text/event-stream":
            detail = f"it answered with {response.content_type}, not with a stream of events"
            return model_error(self._endpoint, Failure.BAD_REQUEST, detail)
        detail = "the stream ended before the answer did"
        return model_error(self._endpoint, Failure.BROKEN_STREAM, detail, retryable=True)

    def _within(self, seconds: float) -> float:
        return min(self._clock() + seconds, self._last_moment)


def _is_error(event: Event) -> bool:
    return bool(event.get("error")) or "error" in (event.get("type"), event.get("object"))
