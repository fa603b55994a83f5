"""Making a reply out of a session's events."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

from agents.completions.asking import Said, extend_digest
from agents.completions.models import Exchange
from agents.completions.standstill import Standstill, standstill_of
from agents.completions.usage import usage_until_now
from agents.events.following import follow_session
from agents.events.stored import EventData
from agents.models import EventType, Message, Outcome
from signoff.db import threads

# The official clients give up after ten minutes of silence, and would then ask again.
PATIENCE_SECONDS = 540
STREAM_PATIENCE_SECONDS = 3600

STILL_WORKING = "This is taking a while. The work goes on at {link}"

Reply = dict[str, Any]


class Replier:
    """A reply also carries what the agent has said since the last one, as after an approval."""

    def __init__(self, exchange: Exchange, site_url: str, *, streams: bool) -> None:
        self._exchange, self._site_url, self._streams = exchange, site_url, streams
        self._link = f"{site_url}/sessions/{exchange.session_id}"
        self._seq = exchange.after_seq
        self._sent = ""
        self._written = 0  # Of the answer that is being streamed.
        self._answers: list[str] = []
        self._last_words = ""
        self._standstill: Standstill | None = None

    async def pieces(self) -> AsyncGenerator[str | Reply]:
        """Text to stream, and at last the whole reply, which has been stored by then."""
        if self._exchange.reply:
            yield self._exchange.reply
            return
        patience = STREAM_PATIENCE_SECONDS if self._streams else PATIENCE_SECONDS
        deadline = asyncio.get_running_loop().time() + patience
        reply = None
        async with aclosing(follow_session(self._exchange.session_id, self._seq)) as events:
            while reply is None:
                try:
                    async with asyncio.timeout_at(deadline):
                        event = await anext(events)
                except TimeoutError:
                    reply = self._reply("running", note=STILL_WORKING.format(link=self._link))
                    break
                if text := self._take(event):
                    self._sent += text
                    yield text
                reply = await self._reply_at(event)
        yield await threads.WRITERS.run(self._keep, reply)

    def _take(self, event: EventData) -> str:
        """Note the event, and return what it adds to a stream."""
        self._seq = event["seq"] or self._seq
        kind, data = event["type"], event["data"]
        if event["frame"] != str(self._exchange.session_id):
            return ""
        if kind == "text.delta":
            return self._new_part_of(data["text"], data["offset"])
        rest = ""
        if kind == EventType.MESSAGE_ADDED and data["role"] == Message.Role.ASSISTANT:
            rest = "" if data["kind"] == "refusal" else self._new_part_of(data["text"], 0)
            self._last_words, self._written = data["text"], 0
        elif kind == EventType.MODEL_RETRYING:  # What was streamed cannot be taken back.
            self._written = 0
        elif kind == EventType.TURN_ENDED:
            self._answers.append(data["output"])
            self._last_words = ""
        return rest

    def _new_part_of(self, text: str, offset: int) -> str:
        new = text[max(self._written - offset, 0) :]
        if not (new and self._streams) or self._exchange.structured:
            return ""
        gap = "\n\n" if self._sent and not self._written else ""
        self._written += len(new)
        return gap + new

    async def _reply_at(self, event: EventData) -> Reply | None:
        exchange, seq = self._exchange, event["seq"] or 0
        if event["type"] == EventType.TURN_ENDED and event["turn"] == str(exchange.turn_id):
            return self._ended(event["data"])
        # A wait that is older than the request may be over, so the rows are asked.
        is_news = event["type"] == EventType.TURN_WAITING and seq > exchange.accepted_seq
        if is_news or seq == exchange.accepted_seq:
            session_id = exchange.session_id
            self._standstill = await threads.read(standstill_of, session_id, self._site_url)
        # The rows may be ahead of the events, and what the agent said before it stopped is owed.
        if self._standstill and seq >= self._standstill.seq:
            return self._waiting(self._standstill)
        return None

    def _waiting(self, standstill: Standstill) -> Reply:
        if not standstill.calls:
            return self._reply("waiting", note=standstill.words, links=standstill.links)
        reply = self._reply("waiting", finish="tool_calls")
        reply["message"]["tool_calls"] = standstill.calls
        return reply

    def _ended(self, turn: Mapping[str, Any]) -> Reply:
        outcome, error = turn["outcome"], turn["error"] or {}
        if outcome == Outcome.COMPLETED:
            reply = self._reply("ended")
            if self._exchange.structured:
                reply["message"]["content"] = turn["output"]
        elif outcome == Outcome.REFUSED:
            reply = self._reply("ended")
            reply["message"] |= {"content": self._sent or None, "refusal": turn["output"]}
        else:
            note = "" if outcome == Outcome.TRUNCATED else error.get("message", "It was stopped.")
            reply = self._reply("ended", finish="length", note=note)
        if outcome == Outcome.FAILED:
            reply["error"] = {"code": error["code"], "message": f"{error['message']} {self._link}"}
        reply["signoff"]["outcome"] = outcome
        return reply

    def _reply(
        self, status: str, *, finish: str = "stop", note: str = "", links: list[str] | None = None
    ) -> Reply:
        """Where JSON is expected, words go in ``refusal``, which the client does not parse."""
        exchange = self._exchange
        said = [self._sent] if self._streams else [*self._answers, self._last_words]
        content = "\n\n".join(filter(None, [*said, note]))
        message = {"role": "assistant", "content": content or None, "refusal": None}
        if exchange.structured:
            message |= {"content": None, "refusal": note or None}
        about = {"session": str(exchange.session_id), "turn": str(exchange.turn_id)}
        about |= {"url": self._link, "status": status}
        return {
            "message": message,
            "finish_reason": finish,
            "signoff": {**about, "outcome": None, "requests": links or []},
        }

    def _keep(self, reply: Reply) -> Reply:
        said = Said.model_validate(reply["message"])
        reply |= usage_until_now(self._exchange)
        Exchange.objects.filter(id=self._exchange.id, reply_seq=0).update(
            reply=reply,
            reply_digest=extend_digest(self._exchange.request_digest, said),
            reply_seq=self._seq,
        )
        return reply
