"""Tools that installed Python packages add, through the entry point group ``signoff.tools``."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points

from agents.tools.base import OutsideTool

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
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            loaded.faults.append(f"The tools at {point.value} were left out. {cause}")
            logger.error("%s", loaded.faults[-1])
    return loaded


def _tools_at(point: EntryPoint, taken: Collection[str]) -> dict[str, OutsideTool]:
    found = point.load()
    tools = list(found) if isinstance(found, list | tuple) else [found]
    for tool in tools:
        if not isinstance(tool, OutsideTool):
            raise TypeError("It must be a function with @tool(), or a list of them.")
        if tool.name in taken or not NAME.fullmatch(tool.name):
            raise ValueError(f"The name {tool.name} is taken, or a model could not call it.")
    return {tool.name: tool for tool in tools}
