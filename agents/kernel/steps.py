"""A frame's transactions. Each records what has happened, then goes as far as the rows allow.

A commit can succeed and still report an error. Each of these may therefore be run a second time,
and then finds its work done.
"""

from enum import Enum, auto

from agents import sql
from agents.context.history import Entry
from agents.goals.spending import find_halt
from agents.kernel import fitting
from agents.kernel.change import Change
from agents.kernel.dispatch import move_calls
from agents.kernel.drafts import open_draft, report_retry
from agents.kernel.endings import Ending, cut_short, failed
from agents.kernel.frames import end_frame
from agents.kernel.gate import Deny, Hold, gate
from agents.kernel.holds import set_hold
from agents.kernel.messages import add_mail, add_message
from agents.kernel.metering import meter_reply, store_once
from agents.kernel.outages import settle_outages
from agents.kernel.replies import add_reply
from agents.kernel.results import Result, record_late_result, record_result
from agents.kernel.reviews import GoOn, WaitForTasks, review
from agents.kernel.state import FrameState
from agents.models import Call, Message, ModelCall, Outcome, Summary
from agents.models.catalog import AGENT_REMOVED
from agents.providers.types import Failure, ModelError, Reply, Retry


class Phase(Enum):
    """What the loop is to do until its next transaction."""

    CALL_MODEL = auto()
    RUN_CALLS = auto()
    COMPACT = auto()
    AWAIT = auto()  # No call runs, and the frame needs ``state.awaited`` before it can go on.
    REST = auto()  # The frame has ended, or waits for something that will wake it.


def advance(change: Change, state: FrameState) -> Phase:
    state.awaited = []
    if state.is_running and state.history.open_calls:
        if not state.draining:
            set_hold(change, state.frame, move_calls(change, state))
        if state.running_calls or state.awaited:
            return Phase.RUN_CALLS if state.running_calls else Phase.AWAIT
    if state.draining:
        return Phase.REST
    if state.is_running and _close_round(change, state) and _is_admitted(change, state):
        return _start_round(change, state)
    return Phase.COMPACT if fitting.take_up_compaction(change, state) else Phase.REST


def record_reply(change: Change, state: FrameState, reply: Reply, usage: ModelCall) -> Phase:
    if not meter_reply(change, state, usage) or not state.is_running:
        return advance(change, state)
    add_reply(change, state, reply, usage.id)
    state.rounds += 1
    state.window.overflows = 0
    _note_progress(change, state)
    return advance(change, state)


def record_results(change: Change, state: FrameState, results: list[Result]) -> Phase:
    running = {call.id: call for call in state.running_calls}
    for result in results:
        if call := running.get(result.call.id):
            record_result(change, state, call, result)
            if result.status != Call.Status.UNKNOWN:
                _note_progress(change, state)
        else:
            record_late_result(change, state, result)
    return advance(change, state)


def record_failure(
    change: Change, state: FrameState, call: ModelCall, error: ModelError, retry: Retry | None
) -> bool:
    """False if the retry must not be made: the frame has ended, or the gate now objects."""
    if not store_once(change, state.spender, call) or not state.is_running:
        return state.is_running and state.frame.draft is not None
    if error.context_window:
        state.setup.learned_windows[call.model] = error.context_window
    change.update(state.frame, draft=None)
    if retry is None:
        return True
    model = retry.endpoint.name
    report_retry(change, state.frame, error.code, error.message, model, retry.in_seconds)
    if gate().objection(change, state.spender):
        return False
    open_draft(change, state.frame, model, call.estimated_tokens, retry.in_seconds)
    return True


def record_model_error(
    change: Change, state: FrameState, error: ModelError, estimate: int
) -> Phase:
    if not state.is_running:
        return advance(change, state)
    if error.code is Failure.OVERFLOW:
        if fitting.make_room(change, state, estimate):
            return advance(change, state)
        return _end(change, state, fitting.does_not_fit(error.message))
    return _end(change, state, failed(error.code, error.message, retryable=error.retryable))


def stand_back(change: Change, state: FrameState) -> Phase:
    """A budget or a pause came between the round's start and its request, or its retry."""
    if state.is_running and state.frame.draft:
        change.update(state.frame, draft=None)
    return advance(change, state)


def record_summary(change: Change, state: FrameState, summary: Summary | str) -> Phase:
    """``summary`` is the reason instead, if none could be written."""
    if state.is_current and state.frame.compacting:
        overflowed = state.frame.compacting == fitting.Reason.OVERFLOW
        fitting.finish_compaction(change, state, summary)
        if overflowed and isinstance(summary, str) and not gate().objection(change, state.spender):
            return _end(change, state, fitting.does_not_fit(summary))
    return advance(change, state)


def _close_round(change: Change, state: FrameState) -> bool:
    """Review the last round. True if another follows now; else the frame has ended or waits."""
    history, frame = state.history, state.frame
    if history.open_calls:
        change.update(frame, ready=False)
        return False
    last = history.entries[-1] if history.entries else None
    following = review(change, state, last) if last and last.is_answer else GoOn()
    if isinstance(following, WaitForTasks):
        change.update(frame, ready=False, waits_until=following.until)
        return False
    if ending := following if isinstance(following, Ending) else _obstacle(change, state):
        end_frame(change, frame, ending)
        return False
    if isinstance(following, GoOn) and following.note:
        role, kind = Message.Role.NOTE, following.kind
        note = add_message(change, frame, history.length, role, kind=kind, text=following.note)
        history.entries.append(Entry(note))
    return True


def _obstacle(change: Change, state: FrameState) -> Ending | None:
    setup = state.setup
    if setup.member is None:
        message = f"{setup.actor.username} may no longer run agents in this team."
        return failed("actor_removed", message)
    if not setup.endpoints:
        return failed("agent_removed", AGENT_REMOVED.format(name=setup.agent.name))
    if state.rounds >= setup.max_rounds:
        message = f"The agent used all of its {setup.max_rounds} rounds without finishing."
        return cut_short(Outcome.MAX_ROUNDS, message)
    return find_halt(change, state.frame, state.turn)


def _is_admitted(change: Change, state: FrameState) -> bool:
    match gate().admit(change, state.frame, state.spender):
        case Deny(reason):
            end_frame(change, state.frame, failed("budget_exhausted", reason))
            return False
        case Hold() as hold:
            set_hold(change, state.frame, hold)
            change.update(state.frame, ready=False)
            return False
    set_hold(change, state.frame, None)
    return True


def _start_round(change: Change, state: FrameState) -> Phase:
    history = state.history
    if state.has_mail:
        taken = add_mail(change, state.frame, history.length, sql.unread_mail(state.turn))
        history.entries += map(Entry, taken)
        state.has_mail = False
    if not settle_outages(change, state):
        return Phase.AWAIT
    if not fitting.fit_prompt(change, state):
        return Phase.COMPACT
    open_draft(change, state.frame, state.setup.endpoints[0].name, state.window.estimate)
    return Phase.CALL_MODEL


def _end(change: Change, state: FrameState, ending: Ending) -> Phase:
    end_frame(change, state.frame, ending)
    return Phase.REST


def _note_progress(change: Change, state: FrameState) -> None:
    if state.frame.crashes or state.frame.draft:
        change.update(state.frame, crashes=0, draft=None)
