"""Keeping a frame's prompt within the model's window: when to trim, and when to compact."""

from enum import StrEnum

from agents.context.cuts import Cut, Keep, find_cut, find_trim
from agents.kernel.change import Change
from agents.kernel.endings import Ending, failed
from agents.kernel.frames import end_compaction
from agents.kernel.prompting import compose_prompt
from agents.kernel.state import FrameState
from agents.models import EventType, Summary
from agents.providers.types import Failure
from agents.shapes import show_summary

# Shares of the window.
TRIM_FROM = 0.6
PREPARE_FROM = 0.75
COMPACT_FROM = 0.85
RECENT = 0.25  # So much of the latest history is left as it is.
UNREAD = 0.5  # Or so much, of what the model has not read yet.
BACK_OFF = 0.05  # After a compaction that did not help, so much must be added before the next.

MAX_OVERFLOWS = 3


class Reason(StrEnum):
    THRESHOLD = "threshold"
    SMALLER_MODEL = "model"
    OVERFLOW = "overflow"
    REQUESTED = "requested"


def fit_prompt(change: Change, state: FrameState) -> bool:
    """Compose the next prompt. False if a compaction has to come first."""
    if take_up_compaction(change, state):
        return False
    window = state.window
    compose_prompt(change, state)
    if window.tokens >= window.size * TRIM_FROM:
        _trim(change, state)
    due = window.tokens >= max(window.size * COMPACT_FROM, window.compact_from_tokens)
    if not due or not cut_for(state, Reason.THRESHOLD):
        return True
    last = window.last_call
    switched = last and last.model not in (endpoint.name for endpoint in state.setup.endpoints)
    _begin(change, state, Reason.SMALLER_MODEL if switched else Reason.THRESHOLD)
    return False


def should_prepare(state: FrameState) -> bool:
    window = state.window
    return window.tokens >= max(window.size * PREPARE_FROM, window.compact_from_tokens)


def take_up_compaction(change: Change, state: FrameState) -> bool:
    """Begin one that was requested. True if one has begun, perhaps in a process that has died."""
    frame = state.frame
    if not state.is_current or not (frame.compacting or frame.compaction_requested):
        return False
    compose_prompt(change, state)
    if not frame.compacting:
        change.update(frame, compaction_requested=False)
        _begin(change, state, Reason.REQUESTED)
    return True


def make_room(change: Change, state: FrameState, refused_estimate: int) -> bool:
    """After the provider refused the prompt as too long. False if nothing is left to try."""
    window = state.window
    if state.frame.compacting:
        return True
    window.overflows += 1
    if window.overflows > MAX_OVERFLOWS:
        return False
    compose_prompt(change, state)  # The error may have revealed a smaller window.
    if cut_for(state, Reason.OVERFLOW):
        _begin(change, state, Reason.OVERFLOW)
        return True
    return window.estimate < refused_estimate


def cut_for(state: FrameState, reason: str) -> Cut | None:
    window = state.window
    turn_id = state.turn_id if state.is_running else None
    unread = window.size * UNREAD if turn_id else 0
    usual = Keep(min(window.size * RECENT, window.rendering.tokens / 2), unread)
    if reason == Reason.REQUESTED:
        choices = [Keep(unread=unread)]
    elif reason == Reason.OVERFLOW:
        choices = [usual, Keep()] if window.overflows <= 1 else [Keep()]
    else:
        choices = [usual]
    cuts = (find_cut(state.history, window.rendering, keep, turn_id) for keep in choices)
    return next(filter(None, cuts), None)


def finish_compaction(change: Change, state: FrameState, summary: Summary | str) -> None:
    window, frame = state.window, state.frame
    compose_prompt(change, state)
    before = window.tokens
    if isinstance(summary, str):
        end_compaction(change, frame, {"status": "failed", "message": summary})
    else:
        change.update(summary, applied_at=change.now)
        change.update(frame, summary=summary)
        state.history.apply(summary)
        compose_prompt(change, state)
        sizes = {"tokens_before": before, "tokens_after": window.tokens}
        end_compaction(change, frame, {"status": "done", "summary": show_summary(summary), **sizes})
    stuck = isinstance(summary, str) or window.tokens >= before
    window.compact_from_tokens = int(window.tokens + window.size * BACK_OFF) if stuck else 0


def does_not_fit(cause: str) -> Ending:
    return failed(
        Failure.OVERFLOW,
        "The conversation does not fit the model's window, and compaction could not make it fit. "
        f"Shorten the request or the agent's instructions, or use a larger model. {cause}",
    )


def _begin(change: Change, state: FrameState, reason: Reason) -> None:
    change.update(state.frame, compacting=reason)
    data = {"reason": reason, "tokens": state.window.tokens, "window": state.window.size}
    change.report(EventType.COMPACTION_STARTED, state.frame, data)


def _trim(change: Change, state: FrameState) -> None:
    window = state.window
    if position := find_trim(
        state.history, window.rendering, Keep(window.size * RECENT, window.size)
    ):
        change.update(state.frame, trimmed_before=position)
        compose_prompt(change, state)
