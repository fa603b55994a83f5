"""The one place where a history becomes a prompt: the stable part first, what changes last."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import Any
from zlib import crc32
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from agents.context import texts
from agents.context.rendering import Rendering, wrap
from agents.context.sizes import estimate_tokens
from agents.models import Agent
from agents.providers.types import Prompt, ToolSpec
from signoff.accounts.models import User
from signoff.text import dump_json

_PLACEHOLDER = re.compile(r"\{\{\s*(user|team|time_zone)\s*\}\}")


@dataclass(frozen=True)
class Opening:
    """What stands before the history."""

    instructions: str
    tools: tuple[ToolSpec, ...]
    output_schema: dict[str, Any] | None = None
    web_search: bool = False

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.instructions) + estimate_tokens(self._tools_json)

    @cached_property
    def checksums(self) -> tuple[int, int]:
        return crc32(self.instructions.encode()), crc32(self._tools_json.encode())

    @cached_property
    def _tools_json(self) -> str:
        tools = [(tool.name, tool.description, tool.parameters) for tool in self.tools]
        return dump_json([tools, self.output_schema, self.web_search])


def build_prompt(opening: Opening, rendering: Rendering, tail: str) -> Prompt:
    return Prompt(
        opening.instructions,
        opening.tools,
        tuple(rendering.items),
        tail,
        opening.output_schema,
        opening.web_search,
    )


def fill_in(template: str, agent: Agent, user: User) -> str:
    """Replace ``{{user}}``, ``{{team}}`` and ``{{time_zone}}``. Other braces are left alone."""
    values = {"user": user.display_name, "team": agent.team.name, "time_zone": user.time_zone}
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def write_tail(
    now: datetime,
    time_zone: str,
    scratchpad: dict[str, str],
    todos: list[dict[str, str]],
    reminders: Sequence[str],
) -> str:
    zone = _zone(time_zone)
    sections = [texts.DATE.format(date=now.astimezone(zone), time_zone=zone)]
    if scratchpad:
        sections.append(texts.SCRATCHPAD.format(notes=dump_json(scratchpad)))
    if open_todos(todos):
        sections.append(texts.TODOS.format(todos=list_todos(todos)))
    # Models wrote these, and must not be able to imitate the objective or the plan that follows.
    return "\n\n".join([*(wrap("{text}", each) for each in sections), *filter(None, reminders)])


def open_todos(todos: list[dict[str, str]]) -> list[dict[str, str]]:
    return [todo for todo in todos if todo["status"] in ("pending", "in_progress")]


def list_todos(todos: list[dict[str, str]]) -> str:
    return "\n".join(f"- [{todo['status']}] {dump_json(todo['content'])}" for todo in todos)


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        return UTC
