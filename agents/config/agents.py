"""The ``agents`` section of the team file."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo, field_validator

from agents.config.models import Effort, ModelName, Temperature
from agents.config.tools import is_glob, matches_any
from agents.models import Agent
from signoff.accounts.models import Team
from signoff.teamfile.faults import Fault, Faulty, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, refers_to, scope_of
from signoff.teamfile.values import ONE_OR_MANY, Count, Duration, Name, Text


def _tool_or_glob(pattern: str, info: ValidationInfo) -> str:
    if not is_glob(pattern):
        scope_of(info).require("tools", pattern)
    return pattern


class AgentEntry(Entry):
    description: Text = ""
    model: ModelName
    summary_model: ModelName | None = None
    instructions: Text = ""
    reminder: Text = ""
    tools: Annotated[list[Annotated[Name, AfterValidator(_tool_or_glob)]], ONE_OR_MANY] = []
    subagents: Annotated[list[Annotated[Name, refers_to("agents")]], ONE_OR_MANY] = []
    required_tool: Annotated[Name, refers_to("tools")] = ""
    max_rounds: Count | None = None
    deadline: Duration = 3600
    temperature: Temperature | None = None
    max_output_tokens: Count | None = None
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


class Agents(Section[AgentEntry, Agent]):
    key = "agents"
    noun = "agent"
    spec = AgentEntry
    table = Agent

    def rows(self, team: Team) -> Iterable[Agent]:
        rows = Agent.objects.filter(team=team).order_by("id")
        return rows.select_related("model", "summary_model")

    def exists(self, row: Agent) -> bool:
        return not row.retired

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
            if not matches_any(pattern, known):
                yield Fault(("tools", index), f"{quoted(pattern)} matches no tool.", pattern, known)
            elif pattern == "delegate" and not entry.subagents:
                yield Fault(("tools", index), "This has no effect until the agent has subagents.")

    def remove(self, row: Agent) -> None:
        row.retired = True
        row.model = row.summary_model = None
        row.save()
