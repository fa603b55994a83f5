"""Which tools there are, and which of them an agent has."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from uuid import UUID

from django.conf import settings

from agents.attachments.tools import GENERATE_IMAGE, image_tools
from agents.automation import tools as schedules
from agents.goals.texts import REPORT_GOAL
from agents.kernel.builtins import delegation, notes, questions, reading, searching
from agents.kernel.builtins.answers import FINAL_ANSWER
from agents.mcp import catalogue
from agents.mcp.models import Link
from agents.mcp.tools import mcp_tools
from agents.memory import tools as memory
from agents.models import Agent
from agents.models.history import CALLER_PREFIX
from agents.planning.tools import TOOLS as _FOR_PLANS
from agents.providers.search import WEB_SEARCH
from agents.shell.tools import shell, shell_for
from agents.skills.tools import TOOLS as _FOR_SKILLS
from agents.tools import editing, files
from agents.tools.base import OutsideTool, Tool
from agents.tools.fetching import fetch_url
from agents.tools.http import http_tools
from agents.tools.packages import load_packages
from signoff.text import shorten

# An agent has those that its ``tools`` name.
_OWN: tuple[Tool, ...] = (
    files.read_file,
    files.list_files,
    files.search_files,
    editing.write_file,
    editing.edit_file,
    fetch_url,
    shell,
    questions.ask_user,
    notes.write_todos,
    notes.update_scratchpad,
    *memory.TOOLS,
    *schedules.TOOLS,
)
# Likewise. Each of these gives the tools that a team's configuration defines.
_OF_A_TEAM: tuple[Callable[[UUID], Iterable[Tool]], ...] = (
    image_tools,
    http_tools,
)
# An agent has these as soon as it has a use for them.
_FOR_SUBAGENTS = (delegation.delegate, delegation.list_agents)
_FOR_TASKS = (delegation.list_tasks, delegation.read_task, delegation.stop_task)
# No rule is about these.
_UNLISTED = (
    reading.read_result.name,
    searching.SEARCH_TOOLS,
    FINAL_ANSWER,
    WEB_SEARCH,
    REPORT_GOAL,
)

_OWN_NAMES = frozenset(tool.name for tool in (*_OWN, *_FOR_SUBAGENTS, *_FOR_TASKS, *_FOR_SKILLS))
_OWN_NAMES |= {GENERATE_IMAGE, *(tool.name for tool in _FOR_PLANS)}
PACKAGES = load_packages({*_OWN_NAMES, *_UNLISTED})
BUILT_IN_NAMES = _OWN_NAMES | frozenset(PACKAGES.tools)
RESERVED_NAMES = BUILT_IN_NAMES | frozenset(_UNLISTED)


def tools_of(
    agent: Agent, subagents: dict[str, Agent], links: Iterable[Link] = (), *, skills: bool = False
) -> dict[str, Tool]:
    """In an order that does not vary, since the list is part of the cached prompt."""

    def listed(tools: Iterable[Tool]) -> list[Tool]:
        return [t for t in tools if any(fnmatchcase(t.name, pattern) for pattern in agent.tools)]

    added = listed(_added_tools(agent.team_id, links))
    tools = [*added, *listed(_OWN)]
    tools = [shell_for(network=agent.network) if tool is shell else tool for tool in tools]
    if skills:
        tools += _FOR_SKILLS
    if subagents:
        tools += [_delegate_to(subagents), delegation.list_agents]
    if subagents or any(isinstance(tool, OutsideTool) and tool.background for tool in tools):
        tools += _FOR_TASKS
    if len(added) > settings.LIMITS.tools_offered:
        tools.append(searching.search_tool([t for t in added if t.name != agent.required_tool]))
    return {tool.name: tool for tool in tools}


def tools_of_team(team_id: UUID) -> dict[str, Tool]:
    """Every tool that a rule can be about."""
    added = _added_tools(team_id, catalogue.links().filter(team=team_id))
    tools = (*added, *_OWN, *_FOR_SUBAGENTS, *_FOR_TASKS, *_FOR_SKILLS, *_FOR_PLANS)
    return {tool.name: tool for tool in tools}


def _added_tools(team_id: UUID, links: Iterable[Link]) -> list[Tool]:
    """Where a package or a server brings a name that a team already uses, the team keeps it."""
    of_team = {tool.name: tool for source in _OF_A_TEAM for tool in source(team_id)}
    of_servers = {tool.name: tool for tool in mcp_tools(links)}
    tools = {**PACKAGES.tools, **of_servers, **of_team}
    return [tool for name, tool in tools.items() if not name.startswith(CALLER_PREFIX)]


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
