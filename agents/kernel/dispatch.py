"""Taking a response's calls from pending to running: check, judge, and start them in order."""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID

from agents.context import texts
from agents.goals.texts import REPORT_GOAL
from agents.kernel.background_calls import start_command
from agents.kernel.builtins.answers import FINAL_ANSWER
from agents.kernel.builtins.base import KernelTool, Scope
from agents.kernel.builtins.reading import read_result
from agents.kernel.builtins.searching import SEARCH_TOOLS
from agents.kernel.calls import end_call
from agents.kernel.change import Change
from agents.kernel.gate import Allow, Ask, Case, Consultation, Deny, Fail, Hold, gate
from agents.kernel.messages import emit_call
from agents.kernel.setup import Setup
from agents.kernel.state import FrameState
from agents.models import Call, EventType, Frame
from agents.tools.base import OutsideTool, Tool, ToolError
from signoff.text import shorten

# These only carry the conversation itself, so a rule for every tool does not mean them.
UNGATED = (FINAL_ANSWER, read_result.name, SEARCH_TOOLS, REPORT_GOAL)


def move_calls(change: Change, state: FrameState) -> Hold | None:
    """Start every call that may start, and return what holds up the first of the others.

    New calls are all judged first, so that their cards come together.
    """
    tools, calls = state.tools, state.history.open_calls
    new = [call for call in calls if call.status == Call.Status.PENDING and call.ruling is None]
    holds = _screen(change, state, new, tools)
    if state.awaited:
        return None
    ahead: list[Call] = []
    first_hold = None
    for call in state.history.open_calls:
        if call.status == Call.Status.PENDING and _may_pass(call, ahead, tools):
            if call.id not in holds:
                holds |= _screen(change, state, [call], tools)
            first_hold = first_hold or holds.get(call.id)
            if call.status == Call.Status.UNKNOWN:
                state.unknown_calls.append(call)
            if call.id in holds and not holds[call.id] and call.status == Call.Status.PENDING:
                _start(change, state, call, tools[call.tool])
        if call.is_open:
            ahead.append(call)
    return first_hold


def case_of(call: Call, tool: Tool, frame: Frame, setup: Setup, unknown: Sequence[Call]) -> Case:
    """``unknown`` are the turn's calls that may or may not have run."""
    last = next((earlier for earlier in reversed(unknown) if earlier.tool == call.tool), None)
    return Case(call, tool, frame, setup.member, setup.groups, last)


def _screen(
    change: Change, state: FrameState, calls: list[Call], tools: dict[str, Tool]
) -> dict[UUID, Hold | None]:
    """Judge them all, or none if the gate awaits advice on any.

    One that is judged and left pending may run, now or once its hold is lifted.
    """
    cases = [case for call in calls if (case := _check(change, state, call, tools.get(call.tool)))]
    if awaited := [
        partial(_take_advice, state, case.call.id, consultation)
        for case in cases
        if (consultation := gate().consult(change, case))
    ]:
        state.awaited += awaited
        return {}
    holds = {case.call.id: _judge(change, state, case) for case in cases}
    return {call.id: holds.get(call.id) for call in calls}


def _check(change: Change, state: FrameState, call: Call, tool: Tool | None) -> Case | None:
    """End a malformed call. Return the case of one that has to pass the gate."""
    if tool is None:
        offered = ", ".join(name for name in state.tools if name != read_result.name) or "none"
        fault = texts.UNKNOWN_TOOL.format(tool=call.tool, tools=shorten(offered, 2000))
        end_call(change, call, Call.Status.FAILED, fault)
    elif faults := tool.schema.faults(call.arguments):
        end_call(change, call, Call.Status.FAILED, texts.INVALID_ARGUMENTS.format(faults=faults))
    elif tool.name not in UNGATED:
        change.update(call, changes=not tool.read_only)
        if advice := state.advice.get(call.id):
            change.update(call, advice=advice)
        return case_of(call, tool, state.frame, state.setup, state.unknown_calls)
    return None


async def _take_advice(state: FrameState, call_id: UUID, consultation: Consultation) -> None:
    state.advice[call_id] = await consultation()


def _judge(change: Change, state: FrameState, case: Case) -> Hold | None:
    call = case.call
    match gate().judge(change, case):
        case Deny(reason):
            end_call(change, call, Call.Status.DENIED, reason)
        case Fail(reason):
            end_call(change, call, Call.Status.FAILED, reason)
        case Ask():
            change.update(call, status=Call.Status.AWAITING_APPROVAL)
        case Hold() as hold:
            return hold
        case Allow() if case.tool.spends:
            return _admit(change, state, call)
    return None


def _admit(change: Change, state: FrameState, call: Call) -> Hold | None:
    verdict = gate().admit(change, state.frame, state.spender)
    if isinstance(verdict, Deny):
        end_call(change, call, Call.Status.DENIED, verdict.reason)
    return verdict if isinstance(verdict, Hold) else None


def _may_pass(call: Call, ahead: list[Call], tools: dict[str, Tool]) -> bool:
    """A call waits for those before it, unless it and all of them are safe in parallel."""
    if not ahead:
        return True
    if not all(other.tool in tools and tools[other.tool].parallel for other in (call, *ahead)):
        return False
    running = sum(c.tool == call.tool and c.status == Call.Status.RUNNING for c in ahead)
    return running < tools[call.tool].at_once


def _start(change: Change, state: FrameState, call: Call, tool: Tool) -> None:
    twins = (c for c in state.unknown_calls if (c.tool, c.arguments) == (call.tool, call.arguments))
    twin = next(twins, None)
    at_once = _in_this_transaction(change, state, call, tool)
    change.update(
        call,
        status=Call.Status.RUNNING,
        started_at=change.now,
        interrupted=False,
        repeatable=tool.repeatable,
        untrusted=tool.untrusted,
        pinned=tool.pinned,
        deferred=at_once is not None,
        retry_of=call.retry_of or (twin and (twin.retry_of or twin.id)),
    )
    emit_call(change, EventType.CALL_STARTED, call)
    if at_once is None:
        assert isinstance(tool, OutsideTool)
        if tool.reveals:
            case = case_of(call, tool, state.frame, state.setup, ())
            tool = tool.under(gate().clearance(change, case))
        state.cleared[call.id] = tool
        return
    try:
        result = at_once()
    except ToolError as error:
        end_call(change, call, Call.Status.FAILED, str(error))
    else:
        if result is not None:
            end_call(change, call, Call.Status.SUCCEEDED, result)


def _in_this_transaction(
    change: Change, state: FrameState, call: Call, tool: Tool
) -> Callable[[], str | None] | None:
    """How to run a call that touches only the kernel's own rows."""
    frame, setup = state.frame, state.setup
    if isinstance(tool, KernelTool):
        scope = Scope(change, frame, call, setup.subagents, setup.window)
        return partial(tool.apply, scope, call.arguments)
    assert isinstance(tool, OutsideTool)
    if not call.carries_on and tool.background and (job := tool.background(call.arguments)):
        return partial(start_command, change, frame, call, setup.agent, job.title)
    return None
