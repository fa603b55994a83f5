"""Which tools an agent has."""

from dataclasses import replace
from fnmatch import fnmatchcase
from uuid import UUID

from django.conf import settings

from agents.kernel.builtins import delegation, notes, questions, reading
from agents.kernel.builtins.answers import FINAL_ANSWER
from agents.models import Agent, HttpTool
from agents.tools import files
from agents.tools.base import Tool
from agents.tools.http import http_tool
from signoff.text import shorten

_BY_NAME_OR_GLOB: tuple[Tool, ...] = (
    files.read_file,
    files.write_file,
    questions.ask_user,
    notes.write_todos,
    notes.update_scratchpad,
)
_WITH_SUBAGENTS: tuple[Tool, ...] = (
    delegation.list_agents,
    delegation.list_tasks,
    delegation.read_task,
    delegation.stop_task,
)

BUILT_IN_NAMES = frozenset(
    tool.name for tool in (*_BY_NAME_OR_GLOB, *_WITH_SUBAGENTS, delegation.delegate)
)
RESERVED_NAMES = BUILT_IN_NAMES | {reading.read_result.name, FINAL_ANSWER}


def tools_of(agent: Agent, subagents: dict[str, Agent]) -> dict[str, Tool]:
    """In an order that does not vary, since the list is part of the cached prompt."""

    def listed(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in agent.tools)

    rows = HttpTool.objects.filter(team=agent.team_id).order_by("name")
    tools: list[Tool] = [http_tool(row) for row in rows if listed(row.name)]
    tools += [tool for tool in _BY_NAME_OR_GLOB if listed(tool.name)]
    if subagents:
        tools += [_delegate_to(subagents), *_WITH_SUBAGENTS]
    return {tool.name: tool for tool in tools}


def tools_of_team(team_id: UUID) -> dict[str, Tool]:
    """Every tool that a rule can be about."""
    own = map(http_tool, HttpTool.objects.filter(team=team_id))
    return {t.name: t for t in (*own, *_BY_NAME_OR_GLOB, *_WITH_SUBAGENTS, delegation.delegate)}


def _delegate_to(subagents: dict[str, Agent]) -> Tool:
    agents = "; ".join(
        f"{agent.name} ({shorten(agent.description, 200)})" if agent.description else agent.name
        for agent in subagents.values()
    )
    return replace(
        delegation.delegate,
        description=f"{delegation.delegate.description} The agents: {agents}.",
        at_once=settings.LIMITS.subagents_at_once,
    )
