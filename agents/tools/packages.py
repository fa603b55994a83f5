"""Tools that installed Python packages add, through the entry point group ``signoff.tools``.

A package is written against ``signoff.tools``. Here its functions become the kernel's own kind.
"""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, get_type_hints

from django.db import connections
from pydantic_core import to_jsonable_python

from agents.json_schemas import Schema
from agents.tools.base import (
    TOOL_NAME,
    OutsideTool,
    ToolContext,
    describe,
    parse_arguments,
    schema_of,
    within_limit,
)
from signoff.tools import Arguments, Context, ToolError

logger = logging.getLogger(__name__)

GROUP = "signoff.tools"

# For plain functions. The loop's own few threads also resolve names and read files.
_threads = ThreadPoolExecutor(64, thread_name_prefix="tools")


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
    for tool in map(_define, found if isinstance(found, list | tuple) else [found]):
        if tool.name in taken or tool.name in tools or not TOOL_NAME.fullmatch(tool.name):
            raise ValueError(f"The name {tool.name} is taken, or a model could not call it.")
        tools[tool.name] = tool
    return tools


def _define(function: Any) -> OutsideTool:
    if not hasattr(function, "tool_traits"):
        raise TypeError("It must be a function with @tool(), or a list of them.")
    names = list(inspect.signature(function).parameters)
    model = get_type_hints(function).get(names[1]) if len(names) > 1 else None
    if not (isinstance(model, type) and issubclass(model, Arguments)):
        raise TypeError(
            f"{function.__name__} must take a context, and then arguments whose type is a "
            "subclass of Arguments."
        )
    return OutsideTool(
        name=function.__name__,
        description=describe(function),
        schema=Schema(schema_of(model)),
        run=partial(_run, function, model),
        **function.tool_traits,
    )


async def _run(
    function: Callable[..., Any],
    model: type[Arguments],
    context: ToolContext,
    arguments: dict[str, Any],
) -> str:
    loop, is_over = asyncio.get_running_loop(), False

    def pass_on(text: str) -> None:
        if not is_over:  # A thread goes on after its call was stopped.
            context.live.show(text)

    def show(text: str) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(pass_on, str(text))

    given = Context(
        team=context.team_name,
        user=context.username,
        session=str(context.session_id),
        call=str(context.call_id),
        idempotency_key=context.idempotency_key,
        show=show,
    )
    try:
        result = await _call(function, given, parse_arguments(model, arguments))
        await asyncio.sleep(0)  # For what it showed last.
    except ToolError as error:
        error.args = (within_limit(str(error)),)
        raise
    except SystemExit as exit:  # Code from a script does that, and would end everyone's turns.
        raise RuntimeError(f"It exited with {exit.code!r}.") from None
    finally:
        is_over = True
    return within_limit(result if isinstance(result, str) else _as_json(result))


async def _call(function: Callable[..., Any], context: Context, arguments: Arguments) -> Any:
    """One that is no coroutine runs on a thread, and so cannot be stopped once it has started."""
    if inspect.iscoroutinefunction(function):
        return await function(context, arguments)

    def on_a_thread() -> Any:
        try:
            return function(context, arguments)
        finally:
            connections.close_all()

    return await asyncio.wrap_future(_threads.submit(on_a_thread))


def _as_json(result: Any) -> str:
    return json.dumps(result, ensure_ascii=False, default=partial(to_jsonable_python, fallback=str))
