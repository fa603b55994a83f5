"""Running the calls that the rows say are running."""

import asyncio
import logging
from uuid import UUID

from agents.context import texts
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from agents.kernel.steps import Result
from agents.models import Call
from agents.tools.base import OutcomeUnknown, OutsideTool, ToolContext, ToolError
from signoff.text import shorten

logger = logging.getLogger(__name__)

# How long a cancelled tool may take to clean up after itself.
_CLEAN_UP_SECONDS = 5


class Execution:
    """The calls of one frame that this process has started. It starts none of them twice."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._tasks: dict[UUID, asyncio.Task[Result]] = {}
        self._news = asyncio.Event()

    def interrupt(self) -> None:
        """Something was decided meanwhile, so another call may be free to start."""
        self._news.set()

    async def run(self, state: FrameState) -> list[Result]:
        """Start the new calls, and return as soon as any call has ended or there is news."""
        for call in state.running_calls:
            if call.id not in self._tasks:
                self._tasks[call.id] = task = asyncio.create_task(self._run_call(state, call))
                task.add_done_callback(lambda _: self._news.set())
        await self._news.wait()
        self._news.clear()
        ended = [call_id for call_id, task in self._tasks.items() if task.done()]
        return [self._tasks.pop(call_id).result() for call_id in ended]

    async def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=_CLEAN_UP_SECONDS)

    async def _run_call(self, state: FrameState, call: Call) -> Result:
        tool = state.cleared.pop(call.id)
        session = state.session
        context = ToolContext(
            session.team_id, state.turn.actor_id, session.id, call.idempotency_key
        )
        await self._lease.confirm()
        return Result(call, *await _run_tool(tool, context, call))


async def _run_tool(tool: OutsideTool, context: ToolContext, call: Call) -> tuple[Call.Status, str]:
    in_doubt = Call.Status.FAILED if tool.repeatable else Call.Status.UNKNOWN
    try:
        async with asyncio.timeout(tool.timeout_seconds):
            return Call.Status.SUCCEEDED, await tool.run(context, call.arguments)
    except TimeoutError:
        return in_doubt, texts.TOOL_TIMED_OUT.format(seconds=tool.timeout_seconds)
    except OutcomeUnknown as error:
        return in_doubt, str(error)
    except ToolError as error:
        return Call.Status.FAILED, str(error)
    except Exception as error:
        kind = type(error).__name__
        logger.error("The tool %s raised %s in call %s.", tool.name, kind, call.id)
        return Call.Status.FAILED, texts.TOOL_CRASHED.format(
            kind=kind, message=shorten(str(error), 1000)
        )
