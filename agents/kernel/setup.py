"""A team's configuration as it bears on one agent working for one user."""

from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from django.conf import settings

from agents.context.prompt import fill_in
from agents.endpoints import endpoints_for
from agents.mcp.catalogue import links_for
from agents.mcp.models import Link
from agents.model_choice import chosen_model
from agents.models import Agent
from agents.providers.types import Endpoint
from agents.skills.prompting import catalogue
from agents.toolbox import tools_of
from agents.tools.base import Tool
from signoff.accounts.models import Member, User


@dataclass(frozen=True)
class Setup:
    revision: int
    agent: Agent
    actor: User
    # None if the actor may no longer act in the team.
    member: Member | None
    groups: frozenset[str]
    instructions: str
    reminder: str
    # The model and its fallbacks. Empty if the agent has been removed.
    endpoints: tuple[Endpoint, ...]
    summary_endpoints: tuple[Endpoint, ...]
    tools: dict[str, Tool]
    subagents: dict[str, Agent]
    # To the MCP servers that its tools may come from.
    links: tuple[Link, ...] = ()
    # Tools whose definitions the model is not shown. A call to one still comes before the gate.
    withheld: frozenset[str] = frozenset()
    # Windows that providers' errors have revealed, by the model's name.
    learned_windows: dict[str, int] = field(default_factory=dict)
    # Likewise, how many images a model takes in one request.
    learned_images: dict[str, int] = field(default_factory=dict)

    @property
    def max_rounds(self) -> int:
        return self.agent.max_rounds or settings.LIMITS.rounds

    @property
    def window(self) -> int:
        return self.window_of(self.endpoints[0]) if self.endpoints else 128_000

    @property
    def sees(self) -> bool:
        first = self.endpoints[0] if self.endpoints else None
        return first is not None and first.vision and self.learned_images.get(first.name) != 0

    def window_of(self, endpoint: Endpoint) -> int:
        stated = endpoint.context_window
        return min(stated, self.learned_windows.get(endpoint.name, stated))


@lru_cache(maxsize=512)
def load_setup(agent_id: UUID, actor_id: UUID, revision: int, model_name: str = "") -> Setup:
    """``revision`` is the team's. Read it first, so that the rows are at least that new.

    ``model_name`` is the model that the session was switched to, for its root frame.
    """
    agent = Agent.objects.select_related("team", "model", "summary_model").get(id=agent_id)
    actor = User.objects.get(id=actor_id)
    members = Member.objects.select_related("user").filter(team=agent.team_id, user=actor)
    member = members.exclude(user__departures__team=agent.team_id).first()
    named = Agent.objects.filter(team=agent.team_id, name__in=agent.subagents, retired=False)
    subagents = {subagent.name: subagent for subagent in named.order_by("name")}
    model = chosen_model(agent, model_name) or agent.model
    endpoints = endpoints_for(model, agent) if model and not agent.retired else ()
    skills = catalogue(agent.team_id, actor_id, endpoints[0].context_window) if endpoints else ""
    instructions = fill_in(agent.instructions, agent, actor)
    links = links_for(agent.team_id, actor_id, agent.tools)
    return Setup(
        revision=revision,
        agent=agent,
        actor=actor,
        member=member if member and member.may_act else None,
        groups=frozenset(member.groups.values_list("name", flat=True) if member else ()),
        instructions="\n\n".join(filter(None, [instructions, skills])),
        reminder=fill_in(agent.reminder, agent, actor),
        endpoints=endpoints,
        summary_endpoints=endpoints_for(agent.summary_model) if agent.summary_model else endpoints,
        tools=tools_of(agent, subagents, links, skills=bool(skills)) if endpoints else {},
        subagents=subagents,
        links=links,
    )
