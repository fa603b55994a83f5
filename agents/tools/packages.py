"""Tools that installed Python packages add, through the entry point group ``signoff.tools``."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from agents.tools.base import Output, OutsideTool, ToolContext, within_limit

logger = logging.getLogger(__name__)

GROUP = "signoff.tools"
# What every provider accepts.
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


@dataclass
class Loaded:
    tools: dict[str, OutsideTool] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def load_packages(reserved: Collection[str]) -> Loaded:
    """A broken package is left out and reported. It must not keep the site from starting."""
    loaded = Loaded()
    for point in sorted(entry_points(group=GROUP), key=lambda point: (point.name, point.value)):
        try:
            loaded.tools |= _tools_at(point, {*reserved, *loaded.tools})
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            loaded.faults.append(f"The tools at {point.value} were left out. {cause}")
            logger.error("%s", loaded.faults[-1])
    return loaded


def _tools_at(point: EntryPoint, taken: Collection[str]) -> dict[str, OutsideTool]:
    found = point.load()
    tools: dict[str, OutsideTool] = {}
    for tool in found if isinstance(found, list | tuple) else [found]:
        if not isinstance(tool, OutsideTool):
            raise TypeError("It must be a function with @tool(), or a list of them.")
        if tool.name in taken or tool.name in tools or not NAME.fullmatch(tool.name):
            raise ValueError(f"The name {tool.name} is taken, or a model could not call it.")
        tools[tool.name] = replace(tool, run=partial(_run, tool))
    return tools


async def _run(tool: OutsideTool, context: ToolContext, arguments: dict[str, Any]) -> Output:
    try:
        result = await tool.run(context, arguments)
    except SystemExit as exit:  # Code from a script does that, and would end everyone's turns.
        raise RuntimeError(f"It exited with {exit.code!r}.") from None
    output = Output(result) if isinstance(result, str) else result
    return replace(output, text=within_limit(output.text))
