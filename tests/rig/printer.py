"""A tool whose output, questions and end a test controls."""

import asyncio

from agents import toolbox
from agents.kernel import live
from agents.tools.base import Arguments, Background, ToolContext, ToolError, tool


class Job(Arguments):
    background: bool = False
    monitor: bool = False


def _in_background(arguments):
    return Background("Printing", arguments.get("monitor", False)) if arguments else None


class Printer:
    """Offers the agent ``printer``, which does what ``do`` is given until it is told to end."""

    def __init__(self, world, monkeypatch, *, effect="allow", **changes):
        self.runs = 0
        self._steps = asyncio.Queue()
        self._loop = world.kernel.loop

        @tool(background=_in_background)
        async def printer(context: ToolContext, arguments: Job):
            """Print."""
            self.runs += 1
            return await self._run(context)

        monkeypatch.setitem(toolbox.PACKAGES.tools, "printer", printer)
        for name in ("PUSH_SECONDS", "SAVE_SECONDS", "FEED_SECONDS"):
            monkeypatch.setattr(live, name, 0.01)
        self.configure = lambda *rules: world.configure(
            agent={"tools": ["print*"]},
            rules=[{"name": "printing", "tool": "printer", "effect": effect}, *rules],
            **changes,
        )
        self.configure()

    def do(self, **steps):
        for step in steps.items():
            self._loop.call_soon_threadsafe(self._steps.put_nowait, step)

    async def _run(self, context):
        while True:
            match await self._steps.get():
                case "show", text:
                    context.live.show(text)
                case "ask", seconds:
                    return repr(await context.live.ask({"title": "T", "question": "Q?"}, seconds))
                case "fail", text:
                    raise ToolError(text)
                case "end", text:
                    return text
