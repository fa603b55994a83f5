"""The ``rules`` section of the team file."""

import re
import unicodedata
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any

from django.conf import settings
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agents.config.tools import is_glob, matches_any, may_match_a_call
from agents.models import Turn
from agents.toolbox import tools_of_team
from approvals.config import layouts
from approvals.config.conditions import arguments_in, check_condition
from approvals.config.people import Username
from approvals.models import Effect, Requirement, Rule
from approvals.policy.lines.patterns import compile_pattern
from approvals.policy.matching import compile_paths
from approvals.policy.roster import how_many, read_roster, voters
from signoff.formats.durations import format_duration
from signoff.teamfile.faults import Fault, Faulty, quoted
from signoff.teamfile.groups import GroupName
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, Spec, refers_to, scope_of
from signoff.teamfile.values import ONE_OR_MANY, Duration, Line, Name, one_of, read_count

KnownGroup = Annotated[GroupName, refers_to("groups")]
_ORIGINS = [origin for origin in Turn.Origin.values if origin != Turn.Origin.IMPORT]
_CRITERIA = ("agent", "groups", "origin", "path", "command", "when")
# Odd spaces, invisible marks, dashes and curly quotes, as word processors and web pages have them.
_TYPOGRAPHY = re.compile(r"[\xa0\xad\u2000-\u201f\u202f\u2060\u2212\u3000\ufeff]")


def _agent_or_glob(pattern: str, info: ValidationInfo) -> str:
    if not is_glob(pattern):
        scope_of(info).require("agents", pattern)
    return pattern


def _path_pattern(text: str) -> str:
    pattern = f"/{text[2:]}" if text.startswith("./") else text
    if "\\" in pattern or ".." in pattern.split("/") or pattern[:1] in ("", "#", "~"):
        raise Faulty(
            f"{quoted(text)} would match nothing. Write a path inside the workspace, with forward "
            'slashes, such as "reports/" or "*.env".'
        )
    try:
        compile_paths((pattern,), False)
    except ValueError:
        raise Faulty(f"{quoted(text)} is not a valid pattern.") from None
    return pattern


def _command_pattern(text: str) -> str:
    try:
        compile_pattern(text)
    except ValueError as error:
        raise Faulty(f"{quoted(text)} would match nothing. {error}") from None
    return text


class Approvers(Spec):
    group: KnownGroup | None = None
    users: Annotated[list[Username], ONE_OR_MANY, Field(max_length=100)] = Field(
        [], title="People", description="They may approve, as may anyone in the group."
    )
    count: Annotated[int, Field(ge=1, le=100), BeforeValidator(read_count)] = Field(
        1, title="Approvals needed"
    )
    exclude_requester: bool = Field(
        False, title="The requester may not approve", description="Not even if they are an admin."
    )

    @model_validator(mode="wrap")
    @classmethod
    def _from_name(cls, data: Any, validate: Any) -> Any:
        if isinstance(data, dict) and not (data.get("group") or data.get("users")):
            for field in sorted({"group", "users"} & data.keys()):
                # Left blank by mistake, it would let the requester decide.
                raise Faulty(f"Name the {field}, or leave this field out.", path=(field,))
        return validate({"group": data} if isinstance(data, str) else data)


class Escalation(Spec):
    after: Duration
    to: KnownGroup = Field(title="To the group")


class RuleEntry(Entry):
    name: Name = Field(description="Shown on approvals and receipts.")
    tool: Name = Field(description="A name, or a pattern such as crm_* or *.")
    agent: Annotated[Name, AfterValidator(_agent_or_glob)] = Field(
        "", description="A name or a pattern."
    )
    groups: Annotated[list[KnownGroup], ONE_OR_MANY] = Field([], title="Only for people in")
    origin: Annotated[list[Annotated[str, one_of(_ORIGINS)]], ONE_OR_MANY] = Field(
        [], title="Only in turns started by"
    )
    path: Annotated[
        list[Annotated[Line, Field(max_length=200), AfterValidator(_path_pattern)]],
        ONE_OR_MANY,
        Field(max_length=50),
    ] = Field(
        [],
        title="Workspace paths",
        description="One pattern on each line, as in .gitignore: reports/ or *.env.",
    )
    command: Annotated[
        list[Annotated[Line, Field(max_length=200), AfterValidator(_command_pattern)]],
        ONE_OR_MANY,
        Field(max_length=100),
    ] = Field(
        [],
        title="Shell commands",
        description="One on each line, with * for anything: git status* or npm test.",
    )
    when: Annotated[Line, Field(max_length=2000), AfterValidator(check_condition)] = Field(
        "", title="Condition", description="In CEL, over the arguments: args.amount > 100"
    )
    effect: Annotated[str, one_of(Effect.values)]
    profile: Annotated[Name, refers_to("profiles")] = Field("", title="Session profile")
    after_untrusted: bool = Field(
        False,
        title="Only once the session has read untrusted content",
        description="Such as the result of a tool that is marked as untrusted.",
    )
    approvers: Approvers | None = None
    remind_every: Duration | None = Field(None, description="Such as 30m or 4h.")
    escalate: Escalation | None = Field(None, description="Lets a second group decide too.")
    expires_after: Duration | None = Field(
        None, description="The call is then denied, and the turn goes on."
    )

    @model_validator(mode="before")
    @classmethod
    def _nothing_left_blank(cls, data: Any, info: ValidationInfo) -> Any:
        """In a file, a blank is a slip, and its default would make the rule laxer than meant."""
        if isinstance(data, dict) and not scope_of(info).takes_secrets:
            allows = str(data.get("effect")).strip().lower() == Effect.ALLOW
            for field in _CRITERIA if allows else ("approvers",):
                if field in data and not data[field]:
                    raise Faulty("This is empty. Fill it in, or leave it out.", path=(field,))
        return data

    @field_validator("path")
    @classmethod
    def _matches_something(cls, patterns: list[str]) -> list[str]:
        if patterns and all(pattern.startswith("!") for pattern in patterns):
            raise Faulty('"!" only makes exceptions to the patterns before it. Start with "*".')
        return patterns

    @field_validator("approvers", "remind_every", "escalate", "expires_after")
    @classmethod
    def _only_when_asking(cls, value: Any, info: ValidationInfo) -> Any:
        if (effect := info.data.get("effect", Effect.ASK)) != Effect.ASK:
            raise Faulty(f'Nobody is asked under "effect: {effect}". Remove this, or use "ask".')
        return value

    @field_validator("command")
    @classmethod
    def _not_with_path(cls, value: list[str], info: ValidationInfo) -> list[str]:
        if value and info.data.get("path"):
            raise Faulty("Give either this or path. A path is about redirections, in its own rule.")
        return value

    @field_validator("profile", "after_untrusted")
    @classmethod
    def _only_stricter(cls, value: Any, info: ValidationInfo) -> Any:
        if value and info.data.get("effect") == Effect.ALLOW:
            raise Faulty('This can only make a session stricter. Use "ask" or "deny".')
        return value


class Rules(Section[RuleEntry, Rule]):
    key = "rules"
    noun = "rule"
    layout = layouts.RULES
    spec = RuleEntry
    table = Rule

    def fill(self, entry: RuleEntry, row: Rule, scope: Scope) -> None:
        super().fill(entry, row, scope)
        approvers, escalation = entry.approvers or Approvers(), entry.escalate
        row.approver_group = approvers.group or ""
        row.approver_users = list(dict.fromkeys(approvers.users))
        row.approver_count = approvers.count
        row.exclude_requester = approvers.exclude_requester
        row.escalate_after_seconds = escalation.after if escalation else None
        row.escalate_to = escalation.to if escalation else ""

    def read(self, row: Rule) -> dict[str, Any]:
        approvers = Approvers.model_construct(
            group=row.approver_group or None,
            users=row.approver_users,
            count=row.approver_count,
            exclude_requester=row.exclude_requester,
        )
        wait = row.escalate_after_seconds
        return super().read(row) | {
            "approvers": approvers if row.terms.names_approvers else None,
            "escalate": Escalation.model_construct(after=wait, to=row.escalate_to)
            if wait
            else None,
        }

    def warn(self, entry: RuleEntry, scope: Scope) -> Iterator[Fault]:
        yield from _about_tools(entry, scope)
        yield from _about_typography(entry)
        agents = scope["agents"].names
        if entry.agent and not matches_any(entry.agent, agents):
            yield Fault(("agent",), f"{quoted(entry.agent)} matches no agent.", entry.agent, agents)
        if entry.approvers:
            yield from _about_approvers(entry.approvers, scope)
        yield from _about_times(entry)


def _about_tools(entry: RuleEntry, scope: Scope) -> Iterator[Fault]:
    known = scope["tools"].names
    if not may_match_a_call(entry.tool, scope):
        yield Fault(("tool",), f"{quoted(entry.tool)} matches no tool.", entry.tool, known)
        return
    if not (entry.path or entry.command or entry.when):
        return
    tools = tools_of_team(scope.team.id)
    meant = [tool for tool in tools.values() if fnmatchcase(tool.name, entry.tool)]
    if entry.command and not any(tool.command for tool in meant):
        yield Fault(("command",), f"No tool that {quoted(entry.tool)} matches runs a command.")
    if entry.path and not any(tool.paths or tool.command for tool in meant):
        reason = f"No tool that {quoted(entry.tool)} matches takes a workspace path."
        yield Fault(("path",), reason)
    if entry.tool in tools and (declared := tools[entry.tool].schema.source.get("properties")):
        for name in arguments_in(entry.when):
            if name not in declared:
                reason = f"The tool {quoted(entry.tool)} has no argument {quoted(name)}."
                yield Fault(("when",), reason, name, declared)


def _about_typography(entry: RuleEntry) -> Iterator[Fault]:
    """A pasted pattern can look right and never match, so that a deny rule stops nothing."""
    for field, patterns in (("path", entry.path), ("command", entry.command)):
        for pattern in patterns:
            if found := _TYPOGRAPHY.search(pattern):
                reason = (
                    f"{quoted(pattern)} holds U+{ord(found[0]):04X} {unicodedata.name(found[0])}, "
                    "which matches only itself. If it was pasted, type it again."
                )
                yield Fault((field,), reason)


def _about_approvers(approvers: Approvers, scope: Scope) -> Iterator[Fault]:
    needed = Requirement(
        group=approvers.group or "",
        users=approvers.users,
        count=approvers.count,
        exclude_requester=approvers.exclude_requester,
    )
    able = len(people_able := voters(needed, read_roster(scope.team.id), requester=""))
    if able >= needed.count and (gone := sorted(set(approvers.users) - people_able)):
        yield Fault(("approvers", "users"), f"{quoted(gone[0])} can no longer vote in this team.")
    # Where nobody is named, a requester who is no admin is one more.
    spare = int(not (needed.group or needed.users or needed.exclude_requester))
    if able + spare < needed.count:
        people = f"{how_many(able + spare)} can give one"
        reason = f"Nobody could satisfy this: it needs {needed.description}, and {people}."
        yield Fault(("approvers",), reason)
    elif able == needed.count and needed.exclude_requester:
        reason = "This cannot be satisfied when an approver is the requester: it needs all of them."
        yield Fault(("approvers",), reason)


def _about_times(entry: RuleEntry) -> Iterator[Fault]:
    lifetime = entry.expires_after or settings.LIMITS.request_lifetime_seconds
    waits = {
        "remind_every": entry.remind_every,
        "escalate": entry.escalate and entry.escalate.after,
    }
    for field, seconds in waits.items():
        if seconds and seconds >= lifetime:
            reason = f"This never happens: the approval expires after {format_duration(lifetime)}."
            yield Fault((field,), reason)
