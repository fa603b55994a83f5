"""The agent loop, for one frame in one turn. All that it decides, it decides in ``steps``."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from agents.attachments.viewing import FrameViewer
from agents.kernel import fitting, steps
from agents.kernel.change import Change
from agents.kernel.errands import Objection
from agents.kernel.execution import Execution
from agents.kernel.lease import Lease
from agents.kernel.metering import model_call, record_failure
from agents.kernel.state import FrameState
from agents.kernel.steps import Step
from agents.kernel.streaming import Draft, Streams
from agents.kernel.summariser import Summariser
from agents.providers.retry import complete
from agents.providers.types import Attempt, ModelError, Retry

P = ParamSpec("P")
T = TypeVar("T")


class FrameLoop:
    def __init__(
        self, lease: Lease, state: FrameState, summariser: Summariser, streams: Streams
    ) -> None:
        self.state = state
        self.step: Step | None = None
        self.execution = Execution(lease)
        self._lease = lease
        self._summariser = summariser
        self._streams = streams
        self._viewer: FrameViewer | None = None
        self._committing = False

    @property
    def is_streaming(self) -> bool:
        """Whether cancelling ``run`` now would lose only a request that can be repeated."""
        return self.step in (Step.CALL_MODEL, Step.COMPACT, Step.AWAIT) and not self._committing

    async def run(self) -> None:
        """Until the frame ends or has to wait. Cancelling this drops the stream or the tools."""
        try:
            self.step = await self.commit(steps.advance)
            while self.step is not Step.REST:
                match self.step:
                    case Step.CALL_MODEL:
                        self.step = await self._call_model()
                    case Step.RUN_CALLS | Step.AWAIT:
                        self.step = await self._execute()
                    case Step.COMPACT:
                        summary = await self._summariser.summarise(self.state)
                        self.step = await self.commit(steps.record_summary, summary)
        finally:
            await self.execution.cancel()

    async def commit(
        self,
        step: Callable[Concatenate[Change, FrameState, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        def on_current_rows(change: Change) -> T:
            self.state.refresh(change)
            result = step(change, self.state, *args, **kwargs)
            self.state.mark_current()
            return result

        on_current_rows.__name__ = step.__name__
        self._committing = True
        try:
            return await self._lease.commit(on_current_rows)
        finally:
            self._committing = False

    def new_draft(self) -> Draft:
        return Draft(self._streams, self._lease, self.state)

    async def _execute(self) -> Step:
        if results := await self.execution.run(self.state):
            return await self.commit(steps.record_results, results)
        return await self.commit(steps.advance)

    async def _call_model(self) -> Step:
        state, window = self.state, self.state.window
        if fitting.should_prepare(state):
            self._summariser.prepare(state)
        prompt, estimate, shape = window.prompt, window.estimate, window.shape
        listener = _Listener(self)
        if window.rendering.has_images and not self._viewer:
            self._viewer = FrameViewer(self._lease, state)
        try:
            reply = await complete(state.setup.endpoints, prompt, listener, viewer=self._viewer)
        except Objection:
            return await self.commit(steps.stand_back)
        except ModelError as error:
            return await self.commit(steps.record_model_error, error, estimate)
        finally:
            listener.draft.close()
        usage = model_call(state.frame, state.turn_id, reply.attempt)
        usage.estimated_tokens, usage.shape = estimate, shape
        return await self.commit(steps.record_reply, reply, usage)


class _Listener:
    """Listens to one model call through all its attempts."""

    def __init__(self, loop: FrameLoop) -> None:
        self._loop = loop
        self.draft = loop.new_draft()

    def on_text(self, text: str) -> None:
        self.draft.add("text", text)

    def on_reasoning(self, text: str) -> None:
        self.draft.add("reasoning", text)

    async def on_failure(self, attempt: Attempt, error: ModelError, retry: Retry | None) -> None:
        self.draft.close()
        state = self._loop.state
        call = model_call(state.frame, state.turn_id, attempt, error)
        call.estimated_tokens = state.window.estimate
        may_go_on = await self._loop.commit(record_failure, call, error, retry)
        if retry:
            if not may_go_on:
                raise Objection
            self.draft = self._loop.new_draft()
