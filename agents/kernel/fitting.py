"""Keeping a frame's prompt within the model's window: when to trim, and when to compact."""

from enum import StrEnum

from agents.context import texts
from agents.context.cuts import Cut, Keep, find_cut, find_trim
from agents.context.prompt import Opening, write_tail
from agents.context.rendering import View, wrap
from agents.kernel.builtins.reading import read_result
from agents.kernel.builtins.searching import offered
from agents.kernel.change import Change
from agents.kernel.endings import Ending, failed
from agents.kernel.frames import end_compaction
from agents.kernel.speakers import whose_turn
from agents.kernel.state import FrameState
from agents.models import EventType, Summary
from agents.planning.prompting import about_planning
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
    """Build the next prompt. False if a compaction has to come first."""
    if take_up_compaction(change, state):
        return False
    window = state.window
    _build(change, state)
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
    _build(change, state)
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
    _build(change, state)  # The error may have revealed a smaller window.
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
    _build(change, state)
    before = window.tokens
    if isinstance(summary, str):
        end_compaction(change, frame, {"status": "failed", "message": summary})
    else:
        change.update(summary, applied_at=change.now)
        change.update(frame, summary=summary)
        state.history.apply(summary)
        _build(change, state)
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
        _build(change, state)


def _build(change: Change, state: FrameState) -> None:
    frame, setup, window = state.frame, state.setup, state.window
    view = View(state.history.summary, frame.trimmed_before, setup.window, setup.sees)
    window.render(state.history, view)
    tools = state.tools
    if not window.rendering.abridged:
        del tools[read_result.name]
    shown = offered(tools, frame.loaded_tools)
    specs = tuple(tool.spec for tool in shown if tool.name not in setup.withheld)
    schema = state.output_schema
    native = schema.source if schema and state.answers_natively else None
    how_to_answer = texts.ANSWER_AS_JSON if native else texts.ANSWER_BY_TOOL
    window.surround(
        Opening(_instructions(state), specs, native, setup.agent.web_search),
        write_tail(
            change.now,
            setup.actor.time_zone,
            {} if frame.checks_goal else state.session.scratchpad,
            frame.todos,
            [
                *about_planning(state.session, frame),
                _context(state),
                whose_turn(state.turn, state.history),
                how_to_answer if schema else "",
                setup.reminder,
            ],
        ),
    )


def _instructions(state: FrameState) -> str:
    """Only the root frame's answers reach the session's channel."""
    own, formatting = state.setup.instructions, state.session.formatting
    if not (formatting and state.frame.is_root):
        return own
    return f"{own}\n\n{wrap(texts.FORMATTING, formatting)}".lstrip()


def _context(state: FrameState) -> str:
    """It never enters the history, so no summary holds it and no cached prompt depends on it."""
    context = state.turn.context
    is_due = context and state.frame.is_root and state.is_running
    return wrap(texts.TURN_CONTEXT, context) if is_due else ""
