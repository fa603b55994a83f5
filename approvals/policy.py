"""What a team's rules say about one call."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings

from agents.tools.base import Tool
from approvals.conditions import holds
from approvals.models import Effect, Rule


class Terms(NamedTuple):
    """Whose votes are needed. Without a group: the requester's, or an admin's."""

    group: str = ""
    votes: int = 1
    exclude_requester: bool = False


@dataclass(frozen=True, slots=True)
class Ruling:
    effect: Effect
    # The rules that have this effect. With none, it is the tool's own default.
    rules: tuple[Rule, ...] = ()

    @property
    def names(self) -> list[str]:
        return [rule.name for rule in self.rules]

    @property
    def terms(self) -> list[Terms]:
        """Every rule's terms hold."""
        return list(dict.fromkeys(map(_terms_of, self.rules))) or [Terms()]

    @property
    def lifetime_seconds(self) -> int:
        stated = (rule.expires_after_seconds for rule in self.rules)
        default: int = settings.LIMITS.request_lifetime_seconds
        return min(filter(None, stated), default=default)


def rule_on(team_id: UUID, revision: int, tool: Tool, arguments: dict[str, Any]) -> Ruling:
    """Deny beats ask and ask beats allow, whatever the order of the rules."""
    candidates = _rules_for(team_id, revision, tool.name)
    for effect in (Effect.DENY, Effect.ASK, Effect.ALLOW):
        if rules := tuple(r for r in candidates if r.effect == effect and _applies(r, arguments)):
            return Ruling(effect, rules)
    return Ruling(Effect.ALLOW if tool.harmless else Effect.ASK)


@lru_cache(maxsize=4096)
def _rules_for(team_id: UUID, revision: int, tool: str) -> tuple[Rule, ...]:
    """Any change to a rule raises the team's revision, and so misses this cache."""
    rules = Rule.objects.filter(team=team_id).select_related("approver_group").order_by("name")
    return tuple(rule for rule in rules if fnmatchcase(tool, rule.tool))


def _applies(rule: Rule, arguments: dict[str, Any]) -> bool:
    if not rule.when:
        return True
    answer = holds(rule.when, arguments)
    return rule.effect != Effect.ALLOW if answer is None else answer  # An error never allows.


def _terms_of(rule: Rule) -> Terms:
    group = rule.approver_group.name if rule.approver_group else ""
    return Terms(group, rule.approver_count, rule.exclude_requester)
