"""Whether one rule matches one call, and why.

Whatever is in doubt is read against the call: it does not match an allow rule, and does match an
ask or a deny rule.
"""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from pathspec import GitIgnoreSpec
from typing_extensions import TypedDict

from agents.models import Turn
from agents.tools.base import Caller, Tool, ToolError
from approvals.models import Effect, Rule
from approvals.policy.conditions import holds
from signoff.text import shorten

_QUOTED_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Facts:
    """All that a rule can ask about a call."""

    tool: Tool
    arguments: dict[str, Any]
    agent_path: Sequence[str]
    groups: Collection[str]
    origin: str
    profile: str
    untrusted: Sequence[str]
    # Whose workspace it is. None for a call in the past, whose files may be gone.
    caller: Caller | None = None
    planning: bool = False
    checks_goal: bool = False


class Finding(TypedDict):
    rule: str
    effect: str
    matched: bool
    why: str


# Whether a criterion is met, and a clause that says so.
Check = tuple[bool, str]


def examine(rule: Rule, facts: Facts, *, without: tuple[str, ...] = ()) -> Finding:
    """For a rule whose ``tool`` matches. If it does not apply, the first reason is given."""
    clauses = [f"the tool is {facts.tool.name}"]
    matched = True
    for field, check in _CRITERIA:
        if getattr(rule, field) and field not in without:
            matched, clause = check(rule, facts)
            clauses = [*clauses, clause] if matched else [clause]
            if not matched:
                break
    return Finding(rule=rule.name, effect=rule.effect, matched=matched, why="; ".join(clauses))


@lru_cache(maxsize=1024)
def compile_paths(patterns: tuple[str, ...], fold_case: bool) -> GitIgnoreSpec:
    """Raises ``ValueError`` if a pattern is malformed."""
    return GitIgnoreSpec.from_lines([_spelling(p, fold_case) for p in patterns], backend="simple")


def _profile(rule: Rule, facts: Facts) -> Check:
    met = facts.profile == rule.profile
    return met, f"the session is {'' if met else 'not '}under the profile {rule.profile}"


def _agent(rule: Rule, facts: Facts) -> Check:
    """An agent cannot get around a restriction by delegating, and cannot lend a permission."""
    caller = facts.agent_path[-1]
    if fnmatchcase(caller, rule.agent):
        return True, f"the agent is {caller}"
    above = [name for name in facts.agent_path if fnmatchcase(name, rule.agent)]
    if above and rule.effect != Effect.ALLOW:
        return True, f"{caller} is working for the agent {above[0]}"
    return False, f"the agent is {caller}, not {rule.agent}"


def _groups(rule: Rule, facts: Facts) -> Check:
    if shared := [name for name in rule.groups if name in facts.groups]:
        return True, f"the user is in {shared[0]}"
    return False, f"the user is not in {' or '.join(rule.groups)}"


def _origin(rule: Rule, facts: Facts) -> Check:
    """A typed command line is a person's message too, so it escapes no rule about those.

    A goal's turns stand in for messages and tasks' results. They escape no rule that restricts
    either, and gain nothing from one that allows.
    """
    clause = f"the turn's origin is {facts.origin}"
    is_typed = facts.origin == Turn.Origin.SHELL
    met = facts.origin in rule.origin or (is_typed and Turn.Origin.USER in rule.origin)
    if facts.origin == Turn.Origin.GOAL and rule.effect != Effect.ALLOW:
        met = met or Turn.Origin.USER in rule.origin or Turn.Origin.TASK in rule.origin
    return met, clause if met else f"{clause}, not {' or '.join(rule.origin)}"


def _untrusted(rule: Rule, facts: Facts) -> Check:
    if facts.untrusted:
        return True, f"the session has read untrusted content from {', '.join(facts.untrusted)}"
    return False, "the session has read no untrusted content"


def _path(rule: Rule, facts: Facts) -> Check:
    """An allow rule must cover every path. The others need one, in either case of its letters."""
    restricts = rule.effect != Effect.ALLOW
    try:
        paths = facts.tool.paths(facts.arguments) if facts.tool.paths else []
    except ToolError:
        return restricts, "the path cannot be resolved"
    if not paths:
        return False, "the call names no workspace path"
    spec = compile_paths(tuple(rule.path), restricts)
    inside = {path: spec.match_file(_spelling(path, restricts)) for path in paths}
    met = any(inside.values()) if restricts else all(inside.values())
    path = shorten(next(path for path in paths if inside[path] == met), _QUOTED_CHARACTERS)
    return met, f"{path} {'matches' if met else 'does not match'} {', '.join(rule.path)}"


def _command(rule: Rule, facts: Facts) -> Check:
    """For a tool that runs one, ``commands`` takes the place of this."""
    return False, "the call runs no command"


def _when(rule: Rule, facts: Facts) -> Check:
    answer, condition = holds(rule.when, facts.arguments), shorten(rule.when, _QUOTED_CHARACTERS)
    if answer is None:
        return rule.effect != Effect.ALLOW, f"{condition} cannot be judged for these arguments"
    return answer, f"{condition} is {'true' if answer else 'false'}"


def _spelling(path: str, fold_case: bool) -> str:
    composed = unicodedata.normalize("NFC", path)
    return composed.lower() if fold_case else composed


# The cheap ones first.
_CRITERIA: tuple[tuple[str, Callable[[Rule, Facts], Check]], ...] = (
    ("profile", _profile),
    ("agent", _agent),
    ("groups", _groups),
    ("origin", _origin),
    ("after_untrusted", _untrusted),
    ("command", _command),
    ("path", _path),
    ("when", _when),
)
