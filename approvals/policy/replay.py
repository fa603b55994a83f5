"""What a change to a rule would have done to the team's past calls. Nothing is saved.

Both sides are worked out afresh, by today's rules and today's groups, so that the difference is
this change's alone. Grants are left out.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from django.db.models import QuerySet
from typing_extensions import TypedDict

from agents.json_schemas import StoredSchema
from agents.mcp.naming import SEPARATOR, may_mean
from agents.models import Call
from agents.models.history import CALLER_PREFIX
from agents.toolbox import tools_of_team
from agents.tools.base import Tool
from agents.tools.editing import write_file
from agents.tools.files import read_file
from approvals.models import Effect, Terms
from approvals.policy.book import read_book
from approvals.policy.matching import Facts
from approvals.policy.roster import read_roster
from approvals.policy.ruling import Ruling, rule_on
from signoff.accounts.models import Member
from signoff.accounts.teams import require_admin
from signoff.errors import NotFound
from signoff.teamfile.entries import draft_entry

CALLS_REPLAYED = 5000
CALLS_LISTED = 100


class VerdictData(TypedDict):
    effect: str
    rules: list[str]
    needs: list[str]
    """Whose votes, if it asks."""


class ChangedCall(TypedDict):
    call: str
    at: str
    user: str
    agent_path: list[str]
    tool: str
    arguments: dict[str, Any] | None
    """Null for a call that changes nothing: it has no receipt, and stays private to its session."""
    before: VerdictData
    after: VerdictData


class ChangeOfEffect(TypedDict):
    """From `ask` to `ask` means that other votes are needed."""

    before: str
    after: str
    count: int


class Replay(TypedDict):
    replayed: int
    """The latest calls to the tools concerned. If `complete` is false, there are older ones."""
    complete: bool
    changed: int
    changes: list[ChangeOfEffect]
    calls: list[ChangedCall]


def replay_rule(member: Member, name: str, data: Mapping[str, Any] | None) -> Replay:
    """``data`` is the rule as it would be saved, or None for its removal."""
    require_admin(member)
    before = read_book(member.team_id)
    old = [rule for rule in before.rules if rule.name == name]
    if data is None and not old:
        raise NotFound("rule")
    new = [] if data is None else [_draft(member, {**data, "name": name})]
    after = replace(before, rules=(*(rule for rule in before.rules if rule not in old), *new))
    replayed, counts = 0, Counter[tuple[str, str]]()
    listed: list[ChangedCall] = []
    for call, facts in _past_calls(member, [rule.tool for rule in (*old, *new)]):
        replayed += 1
        was, becomes = _show(rule_on(before, facts)), _show(rule_on(after, facts))
        if (was["effect"], was["needs"]) != (becomes["effect"], becomes["needs"]):
            counts[was["effect"], becomes["effect"]] += 1
            if len(listed) < CALLS_LISTED:
                listed.append(_changed(call, was, becomes))
    return Replay(
        replayed=replayed,
        complete=replayed < CALLS_REPLAYED,
        changed=counts.total(),
        changes=[{"before": b, "after": a, "count": n} for (b, a), n in counts.most_common()],
        calls=listed,
    )


def _draft(member: Member, data: Mapping[str, Any]) -> Any:
    return draft_entry(member, "rules", data, as_operator=member.user.is_superuser)


def _past_calls(member: Member, patterns: Collection[str]) -> Iterator[tuple[Call, Facts]]:
    tools = tools_of_team(member.team_id)
    names = [name for name in tools if any(fnmatchcase(name, glob) for glob in patterns)]
    if {read_file.name, write_file.name} & set(names):  # Their rules also judge redirections.
        names += [name for name, tool in tools.items() if tool.command]
    of_team = Call.objects.filter(frame__session__team=member.team_id)
    if any(may_mean(glob, CALLER_PREFIX.removesuffix(SEPARATOR)) for glob in patterns):
        declared = _declared_tools(of_team, patterns)
        tools, names = tools | declared, [*names, *declared]
    groups = {person.username: person.groups for person in read_roster(member.team_id)}
    calls = (
        of_team.filter(tool__in=names)
        .exclude(ruling=None)
        .exclude(frame__checks_goal=True, changes=True)  # Denied, whatever the rules say.
        .select_related("frame", "turn__actor", "message")
        .only(
            *("tool", "arguments", "ruling", "changes", "message__created_at"),
            *("frame__agent_path", "frame__checks_goal", "turn__origin", "turn__actor__username"),
        )
    )
    for call in calls.order_by("-id")[:CALLS_REPLAYED].iterator(100):
        facts = Facts(
            tool=tools[call.tool],
            arguments=call.arguments,
            agent_path=call.frame.agent_path,
            groups=groups.get(call.turn.actor.username, ()),
            origin=call.turn.origin,
            profile=call.ruling.get("profile", ""),
            untrusted=call.ruling.get("untrusted", []),
            planning=call.ruling.get("planning", False),
            checks_goal=call.frame.checks_goal,
        )
        yield call, facts


def _declared_tools(calls: QuerySet[Call], patterns: Collection[str]) -> dict[str, Tool]:
    """To a rule, the tools that callers run differ only in their names."""
    latest = calls.filter(tool__startswith=CALLER_PREFIX).order_by("-id")
    return {
        name: Tool(name=name, description="", schema=StoredSchema({}))
        for name in set(latest.values_list("tool", flat=True)[:CALLS_REPLAYED])
        if any(fnmatchcase(name, glob) for glob in patterns)
    }


def _show(ruling: Ruling) -> VerdictData:
    terms = (ruling.terms or {Terms()}) if ruling.effect == Effect.ASK else set()
    needs = sorted(each.description for each in terms)
    return VerdictData(effect=ruling.effect.value, rules=ruling.names, needs=needs)


def _changed(call: Call, before: VerdictData, after: VerdictData) -> ChangedCall:
    return ChangedCall(
        call=str(call.id),
        at=call.message.created_at.isoformat(),
        user=call.turn.actor.username,
        agent_path=call.frame.agent_path,
        tool=call.tool,
        arguments=call.arguments if call.changes else None,
        before=before,
        after=after,
    )
