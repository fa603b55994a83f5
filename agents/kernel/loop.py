"""The agent loop, for one frame in one turn. All that it decides, it decides in ``steps``."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from agents.kernel import fitting, steps
from agents.kernel.asking import Asker
from agents.kernel.change import Change
from agents.kernel.errands import Objection
from agents.kernel.execution import Execution
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from agents.kernel.steps import Phase
from agents.kernel.streaming import Streams
from agents.kernel.summariser import Summariser
from agents.providers.types import ModelError

P = ParamSpec("P")
T = TypeVar("T")


class FrameLoop:
    def __init__(
        self, lease: Lease, state: FrameState, summariser: Summariser, streams: Streams
    ) -> None:
        self.state = state
        self.phase: Phase | None = None
        self.execution = Execution(lease)
        self._lease = lease
        self._summariser = summariser
        self._asker = Asker(lease, state, streams)
        self._committing = False

    @property
    def is_streaming(self) -> bool:
        """Whether cancelling ``run`` now would lose only a request that can be repeated."""
        return self.phase in (Phase.CALL_MODEL, Phase.COMPACT, Phase.AWAIT) and not self._committing

    async def run(self) -> None:
        """Until the frame ends or has to wait. Cancelling this drops the stream or the tools."""
        try:
            self.phase = await self._commit(steps.advance)
            while self.phase is not Phase.REST:
                match self.phase:
                    case Phase.CALL_MODEL:
                        self.phase = await self._call_model()
                    case Phase.RUN_CALLS | Phase.AWAIT:
                        self.phase = await self._run_calls()
                    case Phase.COMPACT:
                        self.phase = await self._compact()
        finally:
            await self.execution.cancel()

    async def _call_model(self) -> Phase:
        if fitting.should_prepare(self.state):
            self._summariser.prepare(self.state)
        estimate = self.state.window.estimate
        try:
            reply, usage = await self._asker.ask(
                lambda *failure: self._commit(steps.record_failure, *failure)
            )
        except Objection:
            return await self._commit(steps.stand_back)
        except ModelError as error:
            return await self._commit(steps.record_model_error, error, estimate)
        return await self._commit(steps.record_reply, reply, usage)

    async def _run_calls(self) -> Phase:
        if results := await self.execution.run(self.state):
            return await self._commit(steps.record_results, results)
        return await self._commit(steps.advance)

    async def _compact(self) -> Phase:
        summary = await self._summariser.summarise(self.state)
        return await self._commit(steps.record_summary, summary)

    async def _commit(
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

        on_current_rows.__name__ = step.__name__  # It names the commit's fault points.
        self._committing = True
        try:
            return await self._lease.commit(on_current_rows)
        finally:
            self._committing = False
