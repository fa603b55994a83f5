"""A round's request to the model, through all its attempts."""

from collections.abc import Awaitable, Callable
from functools import partial

from agents.attachments.viewing import FrameViewer
from agents.kernel.errands import Objection
from agents.kernel.lease import Lease
from agents.kernel.metering import model_call
from agents.kernel.state import FrameState
from agents.kernel.streaming import Draft, Streams
from agents.models import ModelCall
from agents.providers.retry import complete
from agents.providers.types import Attempt, ModelError, Reply, Retry

# Commits a failed attempt, and says whether the retry may be made.
RecordFailure = Callable[[ModelCall, ModelError, Retry | None], Awaitable[bool]]


class Asker:
    """One for each loop, so what it learns about a frame's images holds from round to round."""

    def __init__(self, lease: Lease, state: FrameState, streams: Streams) -> None:
        self._lease = lease
        self._state = state
        self._new_draft = partial(Draft, streams, lease, state)
        self._viewer: FrameViewer | None = None

    async def ask(self, record_failure: RecordFailure) -> tuple[Reply, ModelCall]:
        """Raises the last ``ModelError``, or an ``Objection`` from a budget or a pause."""
        state, window = self._state, self._state.window
        prompt, estimate, shape = window.prompt, window.estimate, window.shape
        if window.rendering.has_images and not self._viewer:
            self._viewer = FrameViewer(self._lease, state)
        listener = _Listener(state, self._new_draft, record_failure)
        try:
            reply = await complete(state.setup.endpoints, prompt, listener, viewer=self._viewer)
        finally:
            listener.draft.close()
        usage = model_call(state.frame, state.turn_id, reply.attempt)
        usage.estimated_tokens, usage.shape = estimate, shape
        return reply, usage


class _Listener:
    """Streams each attempt into a draft of its own."""

    def __init__(
        self, state: FrameState, new_draft: Callable[[], Draft], record_failure: RecordFailure
    ) -> None:
        self.draft = new_draft()
        self._state = state
        self._new_draft = new_draft
        self._record_failure = record_failure

    def on_text(self, text: str) -> None:
        self.draft.add("text", text)

    def on_reasoning(self, text: str) -> None:
        self.draft.add("reasoning", text)

    async def on_failure(self, attempt: Attempt, error: ModelError, retry: Retry | None) -> None:
        self.draft.close()
        state = self._state
        call = model_call(state.frame, state.turn_id, attempt, error)
        call.estimated_tokens = state.window.estimate
        may_go_on = await self._record_failure(call, error, retry)
        if retry:
            if not may_go_on:
                raise Objection
            self.draft = self._new_draft()
