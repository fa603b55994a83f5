"""How a goal changes what a frame is told and offered."""

from copy import copy
from dataclasses import replace

from django.conf import settings

from agents.context.rendering import wrap
from agents.goals import texts
from agents.goals.models import Goal
from agents.goals.standing import goal_served_by
from agents.goals.tools import REPORT_TOOL
from agents.goals.verdicts import list_gaps
from agents.kernel.builtins.searching import SEARCH_TOOLS
from agents.kernel.change import Change
from agents.kernel.setup import Setup
from agents.models import Frame, Turn
from agents.tools.base import OutsideTool, Tool


def brief(change: Change, frame: Frame, turn: Turn, setup: Setup) -> Setup:
    """A sub-agent hears of a goal only from its caller."""
    if turn.goal_id is None or not (frame.is_root or frame.checks_goal):
        return setup
    goal = goal_served_by(change, turn)
    if goal is None:
        return setup
    return _for_checker(goal, setup) if frame.checks_goal else _for_worker(goal, setup)


def only_reads(tool: Tool) -> bool:
    """The kernel's own tools change nothing outside a session, but they write, ask and delegate."""
    return isinstance(tool, OutsideTool) and tool.read_only


def _for_worker(goal: Goal, setup: Setup) -> Setup:
    """The tool stays to the end of the turn whatever happens, since it is in the cached prompt."""
    notes = []
    if goal.is_active:
        notes.append(texts.WORKING.format(objective=wrap(texts.OBJECTIVE, goal.objective)))
        if goal.gaps:
            notes.append(wrap(texts.STILL_MISSING, list_gaps(goal.gaps)))
        if budget := goal.token_budget:
            notes.append(texts.BUDGET_LEFT.format(left=budget - goal.tokens, budget=budget))
    return replace(
        setup,
        tools={**setup.tools, REPORT_TOOL.name: REPORT_TOOL},
        reminder="\n\n".join(filter(None, [*notes, setup.reminder])),
    )


def _for_checker(goal: Goal, setup: Setup) -> Setup:
    """It may read what the agent may, and no more. The gate denies it the other tools."""
    agent = copy(setup.agent)
    agent.required_tool, agent.web_search = "", False
    tools = {name: tool for name, tool in setup.tools.items() if name != SEARCH_TOOLS}
    # The built-in ones come last, and so are never crowded out.
    shown = [name for name in tools if only_reads(tools[name])][-settings.LIMITS.tools_offered :]
    return replace(
        setup,
        agent=agent,
        instructions=texts.CHECKER,
        reminder=texts.CHECKED_AGAINST.format(objective=wrap(texts.OBJECTIVE, goal.objective)),
        tools=tools,
        withheld=frozenset(tools).difference(shown),
    )
