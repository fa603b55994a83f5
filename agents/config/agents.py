"""The ``agents`` section of the team file."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from agents.config import layouts
from agents.config.models import Effort, ModelName, Temperature
from agents.config.tools import is_glob, matches_any, may_match_a_tool, require_tool
from agents.models import Agent
from agents.providers.search import doubt_about_search
from agents.providers.types import Api
from agents.shell.sandbox import sandbox_fault
from signoff.accounts.models import Team
from signoff.teamfile.faults import Fault, Faulty, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, refers_to, scope_of
from signoff.teamfile.values import ONE_OR_MANY, Count, Duration, Name, Text


def _tool(name: str, info: ValidationInfo) -> str:
    require_tool(name, scope_of(info))
    return name


def _tool_or_glob(pattern: str, info: ValidationInfo) -> str:
    return pattern if is_glob(pattern) else _tool(pattern, info)


class AgentEntry(Entry):
    name: Name = Field(description="What people and other agents call it.")
    description: Text = Field("", description="Shown to whoever chooses an agent.")
    model: ModelName
    summary_model: ModelName | None = Field(None, description="Summarises a long history.")
    lock_model: bool = Field(
        False,
        title="Keep its sessions on this model",
        description="Otherwise people may switch a session to any of the team's models, whose "
        "provider is then sent the whole conversation.",
    )
    instructions: Text = Field(
        "", description="The system prompt. It may use {{user}}, {{team}} and {{time_zone}}."
    )
    reminder: Text = Field("", description="Added at the end of every request to the model.")
    tools: Annotated[list[Annotated[Name, AfterValidator(_tool_or_glob)]], ONE_OR_MANY] = Field(
        [], description="Tick them, or write patterns, one on each line. * stands for all tools."
    )
    subagents: Annotated[list[Annotated[Name, refers_to("agents")]], ONE_OR_MANY] = Field(
        [], title="Sub-agents", description="The agents that it may delegate to."
    )
    web_search: bool = Field(
        False,
        title="Search the web",
        description="It runs at the model's provider, outside the gate: no rule or approval sees "
        "a query before it is sent. A search marks the session as having read untrusted content.",
    )
    network: bool = Field(
        False,
        title="Shell commands may use the network",
        description="The server's own, with its private addresses, so only the operator may turn "
        "this on. What such commands print counts as untrusted content.",
    )
    required_tool: Annotated[Name, AfterValidator(_tool)] = Field(
        "", description="One of its tools, which it must call before a turn ends."
    )
    max_rounds: Count | None = Field(None, title="Most model calls in a turn")
    deadline: Duration = Field(3600, description="How long an unattended turn waits for its tasks.")
    temperature: Temperature | None = Field(None, description="From 0 to 2.")
    max_output_tokens: Count | None = Field(None, title="Longest answer", description="In tokens.")
    reasoning_effort: Effort = ""

    @field_validator("required_tool")
    @classmethod
    def _one_of_its_tools(cls, name: str, info: ValidationInfo) -> str:
        # A list that has faults of its own is absent here, and gets the benefit of the doubt.
        if name == "delegate":
            if info.data.get("subagents") == []:
                raise Faulty('The agent could never call "delegate". Give it subagents.')
        elif not any(matches_any(pattern, [name]) for pattern in info.data.get("tools", ["*"])):
            raise Faulty(f"The agent could never call {quoted(name)}. Add it to its tools.")
        return name


def _without_search(name: str, scope: Scope) -> Iterator[Fault]:
    models = scope["models"].rows
    for model in (models[each] for each in (name, *models[name].fallbacks) if each in models):
        if doubt := doubt_about_search(Api(model.api), model.base_url, model.model):
            yield Fault(("web_search",), f"{quoted(model.name)} {doubt}")


class Agents(Section[AgentEntry, Agent]):
    key = "agents"
    noun = "agent"
    layout = layouts.AGENTS
    spec = AgentEntry
    table = Agent

    def rows(self, team: Team) -> Iterable[Agent]:
        rows = Agent.objects.filter(team=team).order_by("id")
        return rows.select_related("model", "summary_model")

    def exists(self, row: Agent) -> bool:
        return not row.retired

    def check(self, entry: AgentEntry, row: Agent, scope: Scope) -> Iterator[Fault]:
        if entry.network and not scope.as_operator and (row.retired or not row.network):
            yield Fault(("network",), "Only the operator may give an agent the server's network.")

    def fill(self, entry: AgentEntry, row: Agent, scope: Scope) -> None:
        super().fill(entry, row, scope)
        models = scope["models"].rows
        row.model = models[entry.model]
        row.summary_model = models[entry.summary_model] if entry.summary_model else None
        row.retired = False

    def read(self, row: Agent) -> dict[str, Any]:
        return super().read(row) | {
            "model": row.model and row.model.name,
            "summary_model": row.summary_model and row.summary_model.name,
        }

    def warn(self, entry: AgentEntry, scope: Scope) -> Iterator[Fault]:
        known = scope["tools"].names
        for index, pattern in enumerate(entry.tools):
            if not may_match_a_tool(pattern, scope):
                yield Fault(("tools", index), f"{quoted(pattern)} matches no tool.", pattern, known)
            elif pattern == "delegate" and not entry.subagents:
                yield Fault(("tools", index), "This has no effect until the agent has subagents.")
        if not any(matches_any(pattern, ["shell"]) for pattern in entry.tools):
            if entry.network:
                yield Fault(("network",), 'This has no effect until the agent has "shell".')
        elif fault := sandbox_fault():
            yield Fault(("tools",), f"The shell is off on this server: {fault}")
        if entry.web_search:
            yield from _without_search(entry.model, scope)

    def remove(self, row: Agent) -> None:
        row.retired = True
        row.model = row.summary_model = None
        row.save()
