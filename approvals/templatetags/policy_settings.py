"""Rules, budgets and pauses on pages whose views know nothing of them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from approvals.budgets.access import standings_for
from approvals.budgets.standing import WARN_FROM, Standing
from approvals.models import Budget, Effect, Pause, Rule
from signoff.accounts.models import Member
from signoff.formats.durations import format_duration
from signoff.teamfile.entries import stored_scope
from signoff.teamfile.faults import printable
from signoff.text import dollars

register = template.Library()
register.filter("duration", format_duration)

_TONES = {"allow": "approved", "ask": "waiting", "deny": "denied"}
_OUTCOMES = {"allow": "runs without asking", "deny": "is refused"}


@register.simple_tag
def effect_badge(effect: str) -> SafeString:
    markup = '<span class="badge" data-status="{}">{}</span>'
    return format_html(markup, _TONES[effect], effect.capitalize())


@register.simple_tag
def rule_sentence(rule: Rule) -> SafeString:
    subject = "Any call" if rule.tool == "*" else format_html("A call to {}", _code(rule.tool))
    asks = rule.effect == Effect.ASK
    outcome = f"needs {rule.terms.description}" if asks else _OUTCOMES[rule.effect]
    clauses = list(_conditions(rule))
    joints = [" if", *[","] * (len(clauses) - 2), " and"]
    conditions = format_html_join("", "{} {}", zip(joints, clauses, strict=False))
    return format_html("{} <strong>{}</strong>{}.", subject, outcome, conditions)


@register.filter
def in_brief(arguments: object) -> str:
    return printable(json.dumps(arguments, ensure_ascii=False), 120)


def _conditions(rule: Rule) -> Iterator[str]:
    if rule.agent:
        yield format_html("the agent is {}", _code(rule.agent))
    if rule.groups:
        yield f"the user is in {' or '.join(rule.groups)}"
    if rule.origin:
        yield f"a {' or a '.join(rule.origin)} started the turn"
    if rule.profile:
        yield f"the session is under the profile {rule.profile}"
    if rule.after_untrusted:
        yield "the session has read untrusted content"
    if rule.path:
        yield format_html("the path matches {}", _code(", ".join(rule.path)))
    if rule.command:
        which = "every" if rule.effect == Effect.ALLOW else "a"
        yield format_html("{} command matches {}", which, _code(", ".join(rule.command)))
    if rule.when:
        yield _code(rule.when)


def _code(text: str) -> SafeString:
    return format_html("<code>{}</code>", text)


@dataclass(frozen=True, slots=True)
class Meter:
    who: str
    share: float
    text: str
    note: str = ""

    @property
    def tone(self) -> str:
        return "failed" if self.share >= 1 else "waiting" if self.share >= WARN_FROM else "approved"


@register.simple_tag
def meters_by_budget(member: Member) -> dict[str, list[Meter]]:
    return {
        budget.name: [meter for standing in found for meter in _meters(standing)]
        for budget, found in standings_for(member).items()
    }


def _meters(standing: Standing) -> Iterator[Meter]:
    budget, used = standing.budget, standing.used
    who = standing.account.removeprefix("user:") if budget.user == Budget.EACH_USER else ""
    if budget.cost and (limit := standing.cost_limit):
        notes = [f"Includes {dollars(limit - budget.cost)} of top-ups."] * (limit > budget.cost)
        if used.unpriced:
            calls = (
                "1 model call has" if used.unpriced == 1 else f"{used.unpriced:,} model calls have"
            )
            notes.append(f"{calls} no known price.")
        text = f"{_spent(used.cost, used.unpriced)} of {dollars(limit)}"
        yield Meter(who, float(used.cost / limit), text, " ".join(notes))
    if budget.tokens and (most := standing.token_limit):
        note = f"Includes {most - budget.tokens:,} of top-ups." * (most > budget.tokens)
        yield Meter(who, used.tokens / most, f"{used.tokens:,} of {most:,} tokens", note)


def _spent(cost: Decimal, unpriced: int) -> str:
    if not unpriced:
        return dollars(cost)
    return f"At least {dollars(cost)}" if cost else "An unknown part"


@register.simple_tag
def full_pause(member: Member | None) -> Pause | None:
    if not member:
        return None
    return Pause.objects.filter(team=member.team_id, name=Pause.EVERYTHING, paused=True).first()


@register.simple_tag
def tools_to_pause(member: Member) -> list[str]:
    scope = stored_scope(member.team)
    paused = {name for name, row in scope["pauses"].rows.items() if row.paused}
    return sorted(set(scope["tools"].names) - paused)
