"""The ``rules`` section of the team file."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from agents.config.tools import matches_any
from approvals.conditions import compile_condition
from approvals.models import Effect, Rule
from signoff.accounts.models import Team
from signoff.teamfile.faults import Fault, Faulty, printable, quoted
from signoff.teamfile.groups import GroupName
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, Spec, refers_to
from signoff.teamfile.values import Count, Duration, Line, Name, one_of

# The first of the parser's errors, without its list of all that it would have accepted.
_SYNTAX_ERROR = re.compile(
    r"<input>:(\d+):(\d+): (?:Syntax error: )?(.*?)(?: expecting .*)?$", re.M
)
_LOOP_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_?[oO]ne|map|filter)\s*\(\s*(\w+)\s*,")
_TYPE_NAMES = frozenset(
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"]
)
_ARGUMENT = re.compile(r"""(?<![\w."'])args\.(\w+)\b(?!\s*\()""")


class Approvers(Spec):
    group: Annotated[GroupName, refers_to("groups")] | None = None
    count: Annotated[Count, Field(le=100)] = 1
    exclude_requester: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _from_name(cls, data: Any, validate: Any) -> Any:
        if isinstance(data, dict) and data.get("group", "") is None:
            # Left blank by mistake, it would let the requester decide.
            raise Faulty("Name the group, or leave this field out.", path=("group",))
        return validate({"group": data} if isinstance(data, str) else data)


class RuleEntry(Entry):
    tool: Name
    when: Annotated[Line, Field(max_length=2000)] = ""
    effect: Annotated[str, one_of(Effect.values)]
    approvers: Approvers | None = None
    expires_after: Duration | None = None

    @field_validator("when")
    @classmethod
    def _compiles(cls, source: str) -> str:
        if not source:
            return source
        try:
            variables = set(compile_condition(source).variables())
        except ValueError as error:
            raise Faulty(f"This is not valid CEL: {_syntax_error(str(error))}.") from None
        if unknown := variables - {"args", *_TYPE_NAMES, *_LOOP_VARIABLE.findall(source)}:
            name = min(unknown)
            raise Faulty(
                f"{quoted(name)} is not defined. Write an argument as args.NAME, "
                "and put text in quotes."
            )
        return source

    @field_validator("approvers", "expires_after")
    @classmethod
    def _only_when_asking(cls, value: Any, info: ValidationInfo) -> Any:
        if (effect := info.data.get("effect", Effect.ASK)) != Effect.ASK:
            raise Faulty(f'Nobody is asked under "effect: {effect}". Remove this, or use "ask".')
        return value


class Rules(Section[RuleEntry, Rule]):
    key = "rules"
    noun = "rule"
    spec = RuleEntry
    table = Rule

    def rows(self, team: Team) -> Iterable[Rule]:
        return Rule.objects.filter(team=team).select_related("approver_group").order_by("id")

    def fill(self, entry: RuleEntry, row: Rule, scope: Scope) -> None:
        super().fill(entry, row, scope)
        approvers = entry.approvers or Approvers()
        row.approver_group = scope["groups"].rows[approvers.group] if approvers.group else None
        row.approver_count = approvers.count
        row.exclude_requester = approvers.exclude_requester

    def read(self, row: Rule) -> dict[str, Any]:
        approvers = Approvers.model_construct(
            group=row.approver_group.name if row.approver_group else None,
            count=row.approver_count,
            exclude_requester=row.exclude_requester,
        )
        named = approvers.model_dump(exclude_defaults=True)
        return super().read(row) | {"approvers": approvers if named else None}

    def warn(self, entry: RuleEntry, scope: Scope) -> Iterator[Fault]:
        known = scope["tools"].names
        if not matches_any(entry.tool, known):
            yield Fault(("tool",), f"{quoted(entry.tool)} matches no tool.", entry.tool, known)
        elif tool := scope["tools"].rows.get(entry.tool):
            declared = tool.parameters.get("properties")
            for name in sorted(set(_ARGUMENT.findall(entry.when))):
                if declared and name not in declared:
                    reason = f"The tool {quoted(entry.tool)} has no argument {quoted(name)}."
                    yield Fault(("when",), reason, name, declared)


def _syntax_error(report: str) -> str:
    if not (found := _SYNTAX_ERROR.search(report)):
        return printable(report, 200)
    line, column, cause = found.groups()
    place = f"column {column}" if line == "1" else f"its line {line}, column {column}"
    return f"{printable(cause, 200)} at {place}"
