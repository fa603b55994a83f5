"""Writing a frame's summary: ahead of need if possible, and never at the history's expense."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from agents import sql
from agents.context import texts
from agents.context.cuts import Cut
from agents.context.rendering import wrap
from agents.context.sizes import estimate_tokens
from agents.context.transcript import write_transcript
from agents.kernel.change import Change
from agents.kernel.errands import Errand, Objection
from agents.kernel.fitting import Reason, cut_for
from agents.kernel.gate import Spender
from agents.kernel.lease import Lease, LeaseLost
from agents.kernel.setup import Setup
from agents.kernel.state import FrameState
from agents.models import Frame, ModelCall, Summary
from agents.providers.types import Failure, ModelError, Prompt, Stop, UserItem

logger = logging.getLogger(__name__)

MAX_PARTS = 8
MAX_WORDS = 1500
# Shares of the summariser's window for one part of the transcript. The next is tried on overflow.
PART_SHARES = (0.6, 0.3, 0.1)
# A summary above this share of the agent's window must at least be shorter than what it replaces.
SMALL_SUMMARY = 0.1


class NoSummary(Exception):
    pass


class Summariser:
    """One for each frame of a holder. What it prepares is stored, and so outlasts the lease."""

    def __init__(self, lease: Lease, on_done: Callable[[], None]) -> None:
        self._lease = lease
        self._on_done = on_done
        self._task: asyncio.Task[Summary | str] | None = None
        self._prepared_after: tuple[object, ...] | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def prepare(self, state: FrameState) -> None:
        """Start on a summary in the background, once for each summary that it would follow."""
        basis = _basis_of(state)
        if basis != self._prepared_after and (cut := cut_for(state, Reason.THRESHOLD)):
            self.cancel()
            self._prepared_after = basis
            self._task = asyncio.create_task(self._prepare(_Writer.of(self._lease, state, cut)))
            self._task.add_done_callback(lambda _: self._on_done())

    async def summarise(self, state: FrameState) -> Summary | str:
        """The stored summary for the compaction that has begun, or why there is none."""
        reason = state.frame.compacting
        cut = cut_for(state, reason)
        if cut is None or not state.setup.endpoints:
            return "There is nothing to summarise yet."
        writer = _Writer.of(self._lease, state, cut)
        if reason == Reason.REQUESTED or state.window.overflows > 1:
            self.cancel()
            return await writer.write()
        if self._task and self.is_busy and self._prepared_after == _basis_of(state):
            return await self._task
        self.cancel()
        return await writer.find_or_write()

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    @staticmethod
    async def _prepare(writer: "_Writer") -> Summary | str:
        try:
            return await writer.find_or_write()
        except LeaseLost:
            return "The session moved to another worker."
        except Exception:
            logger.exception("A summary could not be prepared.")
            return "The summary could not be written because of an error in Signoff."


@dataclass(frozen=True)
class _Writer:
    """Works on a fixed cut, since the frame goes on meanwhile."""

    lease: Lease
    frame: Frame
    spender: Spender
    setup: Setup
    cut: Cut
    speakers: dict[UUID | None, str]

    @classmethod
    def of(cls, lease: Lease, state: FrameState, cut: Cut) -> "_Writer":
        return cls(lease, state.frame, state.spender, state.setup, cut, state.history.speakers)

    async def find_or_write(self) -> Summary | str:
        return await self.lease.commit(self._find_summary) or await self.write()

    async def write(self) -> Summary | str:
        seconds = settings.LIMITS.summary_seconds
        try:
            async with asyncio.timeout(seconds):
                text = await self._summarise_in_parts()
        except TimeoutError:
            return f"The summary was not written within {seconds} seconds."
        except (ModelError, NoSummary, Objection) as error:
            return str(error)
        previous = self.cut.previous
        replaced = self.cut.tokens + (estimate_tokens(previous.text) if previous else 0)
        if estimate_tokens(text) > max(replaced, self.setup.window * SMALL_SUMMARY):
            return "The summary was no shorter than the history, so it would free nothing."
        summary = Summary(
            frame_id=self.frame.id,
            previous=previous,
            covers=self.cut.covers,
            kept=self.cut.kept,
            text=text,
            prepared_for=_model_of(self.setup),
        )
        is_stored = await self.lease.commit(self._store_summary, summary)
        return summary if is_stored else "The conversation was rewound meanwhile."

    async def _summarise_in_parts(self) -> str:
        for share in PART_SHARES:
            window = self.setup.window_of(self.setup.summary_endpoints[0])
            text = self.cut.previous.text if self.cut.previous else ""
            try:
                tokens = int(window * share)
                for part in write_transcript(self.cut.entries, self.speakers, tokens, MAX_PARTS):
                    text = await self._ask(text, part, min(window, self.setup.window))
            except ModelError as error:
                if error.code is not Failure.OVERFLOW or share == PART_SHARES[-1]:
                    raise
            else:
                break
        return text

    async def _ask(self, so_far: str, transcript: str, window: int) -> str:
        request = wrap(texts.SUMMARY_SO_FAR, so_far) if so_far else ""
        request += wrap(texts.TRANSCRIPT, transcript)
        instructions = texts.SUMMARISER.format(words=min(MAX_WORDS, window // 16))
        prompt = Prompt(instructions, (), [UserItem(request)])
        purpose = ModelCall.Purpose.SUMMARY
        errand = Errand(self.lease, self.frame, self.spender, self.setup, purpose, self.cut.tokens)
        reply = await errand.ask(self.setup.summary_endpoints, prompt)
        text = reply.text.strip()
        if reply.stop is Stop.LENGTH:
            raise NoSummary("The summary was cut off by the model's output limit.")
        if reply.stop is Stop.REFUSAL or not text:
            raise NoSummary(f"The model wrote no summary. {reply.refusal}".strip())
        return text

    def _find_summary(self, change: Change) -> Summary | None:
        unused = Summary.objects.filter(frame=self.frame.id, applied_at=None)
        return unused.filter(previous=self.cut.previous, prepared_for=_model_of(self.setup)).first()

    def _store_summary(self, change: Change, summary: Summary) -> bool:
        if sql.get(Frame, self.frame.id).gaps != self.frame.gaps:
            return False
        Summary.objects.filter(frame=self.frame.id, applied_at=None).delete()
        change.insert(summary)
        return True


def _basis_of(state: FrameState) -> tuple[object, ...]:
    """A summary that was prepared is of use for as long as this stays the same."""
    return state.history.summary, state.history.gaps, _model_of(state.setup)


def _model_of(setup: Setup) -> str:
    return f"{setup.endpoints[0].identity} {setup.endpoints[0].context_window}"
