"""A frame's transactions. Each records what has happened, then goes as far as the rows allow.

A commit can succeed and still report an error. Each of these may therefore be run a second time,
and then finds its work done.
"""

from enum import Enum, auto
from functools import partial

from agents import sql
from agents.context.history import Entry
from agents.context.parts import pack_parts
from agents.goals.spending import find_halt
from agents.kernel import fitting
from agents.kernel.change import Change
from agents.kernel.dispatch import move_calls, request_calls
from agents.kernel.endings import Ending, cut_short, failed
from agents.kernel.frames import end_frame
from agents.kernel.gate import Deny, Hold, gate
from agents.kernel.holds import set_hold
from agents.kernel.messages import add_mail, add_message
from agents.kernel.metering import meter_reply, open_draft
from agents.kernel.outages import list_tools, report_outages
from agents.kernel.results import Result, record_late_result, record_result
from agents.kernel.reviews import GoOn, WaitForTasks, review
from agents.kernel.session_updates import note_untrusted
from agents.kernel.state import FrameState
from agents.models import Call, Message, ModelCall, Outcome, Summary
from agents.providers.search import WEB_SEARCH
from agents.providers.types import Failure, ModelError, Reply, Stop, Text, ToolCall


class Step(Enum):
    CALL_MODEL = auto()
    RUN_CALLS = auto()
    COMPACT = auto()
    AWAIT = auto()  # No call runs, and the frame needs ``state.awaited`` before it can go on.
    REST = auto()  # The frame has ended, or waits for something that will wake it.


def advance(change: Change, state: FrameState) -> Step:
    state.awaited = []
    if state.is_running and state.history.open_calls:
        if not state.draining:
            set_hold(change, state.frame, move_calls(change, state))
        if state.running_calls or state.awaited:
            return Step.RUN_CALLS if state.running_calls else Step.AWAIT
    if state.draining:
        return Step.REST
    if state.is_running and _close_round(change, state) and _is_admitted(change, state):
        return _start_round(change, state)
    return Step.COMPACT if fitting.take_up_compaction(change, state) else Step.REST


def record_reply(change: Change, state: FrameState, reply: Reply, usage: ModelCall) -> Step:
    if not meter_reply(change, state, usage) or not state.is_running:
        return advance(change, state)
    parts = reply.parts
    if reply.stop is Stop.REFUSAL:
        said = "".join(part.text for part in parts if isinstance(part, Text))
        parts = [Text(said if reply.refusal in said else f"{said}\n\n{reply.refusal}".strip())]
    text, layout = pack_parts(parts, reply.attempt.endpoint.identity, reply.search)
    message = add_message(
        change,
        state.frame,
        state.history.length,
        Message.Role.ASSISTANT,
        id=usage.id,
        kind=reply.stop,
        text=text,
        layout=layout,
    )
    if reply.search:
        # The calls of this very reply may already be steered by what it found.
        note_untrusted(change, WEB_SEARCH)
    asked = [part for part in parts if isinstance(part, ToolCall)]
    calls = request_calls(change, message, asked, cut_off=reply.stop is Stop.LENGTH)
    state.history.entries.append(Entry(message, calls))
    state.rounds += 1
    state.window.overflows = 0
    _note_progress(change, state)
    return advance(change, state)


def record_results(change: Change, state: FrameState, results: list[Result]) -> Step:
    running = {call.id: call for call in state.running_calls}
    for result in results:
        if call := running.get(result.call.id):
            record_result(change, state, call, result)
            if result.status != Call.Status.UNKNOWN:
                _note_progress(change, state)
        else:
            record_late_result(change, result)
    return advance(change, state)


def record_model_error(change: Change, state: FrameState, error: ModelError, estimate: int) -> Step:
    if not state.is_running:
        return advance(change, state)
    if error.code is Failure.OVERFLOW:
        if fitting.make_room(change, state, estimate):
            return advance(change, state)
        return _end(change, state, fitting.does_not_fit(error.message))
    return _end(change, state, failed(error.code, error.message, retryable=error.retryable))


def stand_back(change: Change, state: FrameState) -> Step:
    """A budget or a pause came between the round's start and its request, or its retry."""
    if state.is_running and state.frame.draft:
        change.update(state.frame, draft=None)
    return advance(change, state)


def record_summary(change: Change, state: FrameState, summary: Summary | str) -> Step:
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
        message = f"The agent {setup.agent.name} was removed. Start a session with another."
        return failed("agent_removed", message)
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


def _start_round(change: Change, state: FrameState) -> Step:
    history = state.history
    if state.has_mail:
        taken = add_mail(change, state.frame, history.length, sql.unread_mail(state.turn))
        history.entries += map(Entry, taken)
        state.has_mail = False
    if state.setup.links and state.outages is None:
        state.awaited.append(partial(list_tools, state))
        return Step.AWAIT
    if state.outages:
        report_outages(change, state)
    if not fitting.fit_prompt(change, state):
        return Step.COMPACT
    open_draft(change, state.frame, state.setup.endpoints[0].name, state.window.estimate)
    return Step.CALL_MODEL


def _end(change: Change, state: FrameState, ending: Ending) -> Step:
    end_frame(change, state.frame, ending)
    return Step.REST


def _note_progress(change: Change, state: FrameState) -> None:
    if state.frame.crashes or state.frame.draft:
        change.update(state.frame, crashes=0, draft=None)
