"""Asking a model on a frame's behalf, outside its rounds: metered, and under budgets and pauses."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.kernel.change import Change
from agents.kernel.gate import Spender, gate
from agents.kernel.lease import Lease
from agents.kernel.metering import model_call, store_once
from agents.kernel.setup import Setup
from agents.models import Frame, ModelCall
from agents.providers.retry import complete
from agents.providers.types import Attempt, Endpoint, ModelError, Prompt, Reply, Retry


class Objection(Exception):
    """A budget is used up, or the team is paused."""


@dataclass(frozen=True)
class Errand:
    lease: Lease
    frame: Frame
    spender: Spender
    setup: Setup
    purpose: ModelCall.Purpose
    estimated_tokens: int

    async def ask(self, endpoints: Sequence[Endpoint], prompt: Prompt) -> Reply:
        await self.check()
        reply = await complete(endpoints, prompt, self)
        await self._meter(reply.attempt, None)
        return reply

    async def check(self) -> None:
        if objection := await self.lease.commit(self._check_spending):
            raise Objection(objection)

    def on_text(self, text: str) -> None:
        """Nobody watches the answer being written."""

    on_reasoning = on_text

    async def on_failure(self, attempt: Attempt, error: ModelError, retry: Retry | None) -> None:
        if error.context_window:
            self.setup.learned_windows[attempt.endpoint.name] = error.context_window
        await self._meter(attempt, error)
        if retry:
            await self.check()

    async def _meter(self, attempt: Attempt, error: ModelError | None) -> None:
        call = model_call(self.frame, self.spender.turn_id, attempt, error)
        call.purpose = self.purpose
        call.estimated_tokens = self.estimated_tokens
        await self.lease.commit(self._store_usage, call)

    def _check_spending(self, change: Change) -> str:
        return gate().objection(change, self.spender)

    def _store_usage(self, change: Change, call: ModelCall) -> None:
        """The usage of a turn that has ended is final. What comes later is the session's alone."""
        if not Frame.objects.filter(
            id=self.frame.id, turn=self.spender.turn_id, status=Frame.Status.RUNNING
        ).exists():
            call.turn_id = None
        store_once(change, self.spender, call)
