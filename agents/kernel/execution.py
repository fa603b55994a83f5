"""Running the calls that the rows say are running, and whatever else the frame awaits."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from uuid import UUID

from agents.context import texts
from agents.kernel.lease import Lease
from agents.kernel.live import LiveCall
from agents.kernel.results import Result
from agents.kernel.state import FrameState
from agents.models import Call
from agents.tools.base import (
    BilledError,
    OutcomeUnknown,
    Output,
    OutsideTool,
    ToolContext,
    ToolError,
)
from signoff.text import shorten

logger = logging.getLogger(__name__)

# How long a cancelled tool may take to clean up after itself.
_CLEAN_UP_SECONDS = 5


class Execution:
    """The calls of one frame that this process has started. It starts none of them twice."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._tasks: dict[UUID, asyncio.Task[Result]] = {}
        self._awaiting: asyncio.Task[None] | None = None
        self._live: set[LiveCall] = set()
        self._news = asyncio.Event()
        self._is_cancelled = False

    def interrupt(self) -> None:
        """Something was decided meanwhile, so another call may be free to start."""
        self._news.set()
        for live in self._live:
            live.interrupt()

    async def run(self, state: FrameState) -> list[Result]:
        """Start what is new, and return as soon as anything has ended or there is news."""
        for call in state.running_calls:
            if call.id not in self._tasks:
                self._tasks[call.id] = task = asyncio.create_task(self._run_call(state, call))
                task.add_done_callback(lambda _: self._news.set())
        if state.awaited and not self._awaiting:
            self._awaiting = asyncio.create_task(_side_by_side(state.awaited))
            self._awaiting.add_done_callback(lambda _: self._news.set())
        await self._news.wait()
        self._news.clear()
        if self._awaiting and self._awaiting.done():
            self._awaiting.result()
            self._awaiting = None
        ended = [call_id for call_id, task in self._tasks.items() if task.done()]
        return [self._tasks.pop(call_id).result() for call_id in ended]

    async def cancel(self) -> None:
        self._is_cancelled = True
        tasks = [task for task in (*self._tasks.values(), self._awaiting) if task]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=_CLEAN_UP_SECONDS)

    async def _run_call(self, state: FrameState, call: Call) -> Result:
        tool, session = state.cleared.pop(call.id), state.session
        job = tool.background(call.arguments) if tool.background else None
        live = LiveCall(self._lease, call, session.last_seq, monitored=bool(job and job.monitored))
        context = ToolContext(
            session.team_id,
            state.turn.actor_id,
            session.id,
            call.idempotency_key,
            call.basis,
            live,
            call.id,
            state.setup.agent.team.name,
            state.setup.actor.username,
        )
        await self._lease.confirm()
        self._live.add(live)
        try:
            status, output = await _run_tool(tool, context, call)
        except asyncio.CancelledError as error:
            if self._is_cancelled:
                raise
            # The tool awaited a cancelled task of its own. That must not end the holder.
            status, output = _in_doubt(tool), _report_crash(call, error)
        finally:
            self._live.discard(live)
            live.close()
        return Result(call, status, output, live.has_asked)


async def _side_by_side(awaited: Sequence[Callable[[], Awaitable[None]]]) -> None:
    await asyncio.gather(*(start() for start in awaited))


async def _run_tool(
    tool: OutsideTool, context: ToolContext, call: Call
) -> tuple[Call.Status, Output]:
    deadline = asyncio.timeout(tool.timeout_seconds)
    try:
        async with deadline:
            result = await tool.run(context, call.arguments)
    except ToolError as error:
        status = _in_doubt(tool) if isinstance(error, OutcomeUnknown) else Call.Status.FAILED
        notices = [error.notice] if error.notice else []
        attempts = error.attempts if isinstance(error, BilledError) else ()
        return status, Output(str(error), notices=notices, attempts=attempts)
    except Exception as error:
        if deadline.expired():
            text = texts.TOOL_TIMED_OUT.format(seconds=tool.timeout_seconds)
            return _in_doubt(tool), Output(text)
        status = _in_doubt(tool) if isinstance(error, TimeoutError) else Call.Status.FAILED
        return status, _report_crash(call, error)
    return Call.Status.SUCCEEDED, Output(result) if isinstance(result, str) else result


def _in_doubt(tool: OutsideTool) -> Call.Status:
    return Call.Status.FAILED if tool.repeatable else Call.Status.UNKNOWN


def _report_crash(call: Call, error: BaseException) -> Output:
    kind = type(error).__name__
    logger.error("The tool %s raised %s in call %s.", call.tool, kind, call.id)
    text = texts.TOOL_CRASHED.format(kind=kind, message=shorten(str(error), 1000))
    return Output(text.removesuffix(": "))
