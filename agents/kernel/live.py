"""A running call's line to its session: output as it is printed, and questions to the user."""

import asyncio
import time
from contextlib import suppress
from typing import Any
from uuid import UUID

from agents import sql
from agents.context import texts
from agents.events.pushes import SESSIONS, output_push
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.lease import Lease, LeaseLost
from agents.kernel.mailbox import deliver_result
from agents.kernel.session_updates import note_untrusted
from agents.models import Call, Frame, Mail, Message, Task
from signoff.ids import new_id
from signoff.text import clean_text

PUSH_SECONDS = 0.1
SAVE_SECONDS = 1.0
# So much of the end of the output is pushed at once, and saved. The result is the tool's own.
KEPT_CHARACTERS = 16_000
# A monitor's lines reach the model at most this often, and at most so much at a time.
FEED_SECONDS = 5.0
FED_CHARACTERS = 4000
OUTPUT = "output"
_ANSWER_CHECK_SECONDS = 5


class LiveCall:
    def __init__(self, lease: Lease, call: Call, since: int, *, monitored: bool) -> None:
        self.has_asked = False
        self._lease, self._call, self._since = lease, call, since
        self._monitored = monitored
        self._text = ""  # The end of the output.
        self._length = self._pushed = self._saved = self._fed = 0
        self._stored = 0  # So far, a follower who joins finds it in the database.
        self._pump: asyncio.Task[None] | None = None
        self._news = asyncio.Event()
        self._one_question = asyncio.Lock()

    def show(self, text: str) -> None:
        text = clean_text(text)
        self._text = (self._text + text)[-KEPT_CHARACTERS:]
        self._length += len(text)
        self._pump = self._pump or asyncio.create_task(self._keep_up())

    async def ask(self, question: dict[str, Any], seconds: int) -> str | None:
        async with self._one_question:
            self.has_asked = True
            question_id = await self._lease.commit(self._ask_during_call, question, seconds)
            while question_id:  # Its expiry settles it at the latest.
                self._news.clear()
                is_settled, answer = await self._lease.read(gate().answer_to, question_id)
                if is_settled:
                    return answer
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), _ANSWER_CHECK_SECONDS)
        return None

    def interrupt(self) -> None:
        self._news.set()

    def close(self) -> None:
        """Push the rest, ahead of the event that ends the call."""
        if self._pump:
            self._pump.cancel()
            self._push()

    async def _keep_up(self) -> None:
        save_at = feed_at = 0.0
        with suppress(LeaseLost):
            while True:
                await asyncio.sleep(PUSH_SECONDS)
                self._push()
                now = time.monotonic()
                lines, end = self._unfed() if self._monitored and now >= feed_at else ("", 0)
                if lines or (self._saved < self._length and now >= save_at):
                    self._saved, save_at = self._length, now + SAVE_SECONDS
                    feed_at = now + FEED_SECONDS if lines else feed_at
                    if await self._lease.commit(
                        self._save_output, self._output_from(0), lines, new_id()
                    ):
                        self._fed = end
                    self._push(again=True)  # For one who joined between its push and its commit.
                    self._stored = self._saved

    def _output_from(self, offset: int) -> dict[str, Any]:
        """The output from there on, or as much of it as is kept."""
        start = max(offset, self._length - len(self._text))
        return {"offset": start, "text": self._text[len(self._text) - (self._length - start) :]}

    def _push(self, *, again: bool = False) -> None:
        if again or self._pushed < self._length:
            output, self._pushed = self._output_from(self._stored), self._length
            SESSIONS.publish(self._lease.session_id, output_push(self._call, output, self._since))

    def _unfed(self) -> tuple[str, int]:
        """The whole lines that the model has not been fed, and the offset after them."""
        output = self._output_from(max(self._fed, self._length - FED_CHARACTERS))
        text, skipped = output["text"], output["offset"] - self._fed
        if len(text) < FED_CHARACTERS:  # Otherwise one line may fill it all.
            text = text[: text.rfind("\n") + 1]
        note = texts.OUTPUT_SKIPPED.format(count=skipped) if skipped else ""
        return text.strip() and note + text, output["offset"] + len(text)

    def _save_output(self, change: Change, output: dict[str, Any], lines: str, id: UUID) -> bool:
        """True if the lines were sent. They wait for as long as the last ones are unread."""
        # Past the change, since no runner's cache of the rows depends on it.
        if not Call.objects.filter(id=self._call.id, ended_at=None).update(output=output):
            return False
        if self._call.untrusted:
            note_untrusted(change, self._call.tool)
        if lines and change.is_retry and (sql.find(Mail, id) or sql.find(Message, id)):
            return True
        if not lines or Mail.objects.filter(task=self._call.frame_id).exists():
            return False
        task = Task.objects.select_related("turn__actor").get(id=self._call.frame_id)
        text = texts.TASK_OUTPUT.format(id=task.id, title=task.title, output=lines)
        deliver_result(change, task, text, may_start_turn=True, id=id, kind=OUTPUT)
        return True

    def _ask_during_call(
        self, change: Change, question: dict[str, Any], seconds: int
    ) -> UUID | None:
        call = sql.get(Call, self._call.id)
        if change.session.unattended or not call.is_open:
            return None
        frame = sql.get(Frame, call.frame_id)
        gate().withdraw(change, frame, call)  # One that the tool gave up on, or a retry's twin.
        return gate().ask_during_call(change, frame, call, question, seconds)
