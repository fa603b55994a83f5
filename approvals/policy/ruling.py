"""What all of a team's rules together say about one call."""

from dataclasses import dataclass, replace
from enum import StrEnum

from agents.goals.prompting import only_reads
from agents.planning.tools import SUBMIT_PLAN
from approvals.models import Effect, Profile, Rule, Terms
from approvals.policy.book import Book
from approvals.policy.commands import review_line
from approvals.policy.matching import Facts, Finding, examine
from approvals.policy.opinions import Demand, Opinion


class Basis(StrEnum):
    """What a verdict rests on."""

    RULE = "rule"
    DEFAULT = "default"
    PROFILE = "profile"
    GOAL_CHECK = "goal_check"
    PLAN_MODE = "plan_mode"
    PLAN_REVIEW = "plan_review"
    # Of a shell line: rules allow only some of it, or a deny rule cannot be ruled out.
    PART = "part"
    DOUBT = "doubt"
    NO_SANDBOX = "no_sandbox"
    # The rest are the gate's, which knows more than the rules.
    UNKNOWN_OUTCOME = "unknown_outcome"
    EDIT = "edit"
    APPROVAL = "approval"
    GRANT = "grant"
    HOOK = "hook"
    UNATTENDED = "unattended"
    USER_REMOVED = "user_removed"


@dataclass(frozen=True, slots=True)
class Ruling:
    effect: Effect
    basis: Basis
    # The matching rules that have this effect. If it asks, also the deny rules that may match.
    rules: tuple[Rule, ...] = ()
    # One for each rule about the tool.
    findings: tuple[Finding, ...] = ()
    # What keeps the rules from allowing a shell line.
    gap: str = ""
    # One for each hook that was asked.
    opinions: tuple[Opinion, ...] = ()

    @property
    def demands(self) -> list[Demand]:
        asking = (opinion for opinion in self.opinions if opinion["verdict"] == "ask")
        return [Demand(hook=o["hook"], reason=o["reason"], before_edit=False) for o in asking]

    @property
    def names(self) -> list[str]:
        return [rule.name for rule in self.rules]

    @property
    def terms(self) -> set[Terms]:
        """Every asking rule's terms hold."""
        return {rule.terms for rule in self.rules if rule.effect == Effect.ASK}

    @property
    def is_in_doubt(self) -> bool:
        return self.effect == Effect.ASK and any(r.effect == Effect.DENY for r in self.rules)

    @property
    def names_approvers(self) -> bool:
        return any(terms.names_approvers for terms in self.terms)


def rule_on(book: Book, facts: Facts) -> Ruling:
    """Deny beats ask and ask beats allow, whatever the order of the rules."""
    if facts.tool.command:
        ruling = _on_line(book, facts, facts.tool.command(facts.arguments))
    else:
        findings = {rule: examine(rule, facts) for rule in book.rules_for(facts.tool.name)}
        ruling = _strictest(findings, facts)
    if basis := _why_read_only(book, facts):
        return Ruling(Effect.DENY, basis, findings=ruling.findings)
    if facts.tool is SUBMIT_PLAN and (ruling.effect == Effect.ALLOW or not ruling.rules):
        return Ruling(Effect.ASK, Basis.PLAN_REVIEW, findings=ruling.findings)
    if ruling.effect == Effect.ALLOW and facts.tool.always_asks:
        return Ruling(Effect.ASK, Basis.NO_SANDBOX, findings=ruling.findings)
    return ruling


def _strictest(findings: dict[Rule, Finding], facts: Facts) -> Ruling:
    matching = [rule for rule, found in findings.items() if found["matched"]]
    for effect in (Effect.DENY, Effect.ASK, Effect.ALLOW):
        if rules := tuple(rule for rule in matching if rule.effect == effect):
            return Ruling(effect, Basis.RULE, rules, tuple(findings.values()))
    default = Effect.ALLOW if facts.tool.is_harmless(facts.arguments) else Effect.ASK
    return Ruling(default, Basis.DEFAULT, findings=tuple(findings.values()))


def _on_line(book: Book, facts: Facts, line: str) -> Ruling:
    review = review_line(book, facts, line)
    sure = {rule: found for rule, found in review.findings.items() if rule not in review.doubted}
    ruling = replace(_strictest(sure, facts), findings=tuple(review.findings.values()))
    if ruling.effect == Effect.DENY:
        return ruling
    if doubted := tuple(rule for rule in review.findings if rule in review.doubted):
        if ruling.effect == Effect.ASK and ruling.rules:
            return replace(ruling, rules=(*ruling.rules, *doubted))
        return Ruling(Effect.ASK, Basis.DOUBT, doubted, ruling.findings)
    if ruling.effect == Effect.ALLOW and review.gap and not review.allows_any:
        return Ruling(Effect.ASK, Basis.PART, findings=ruling.findings, gap=review.gap)
    return ruling


def _why_read_only(book: Book, facts: Facts) -> Basis | None:
    """What keeps the call to reading. Plan mode comes last: an approved plan lifts no other."""
    if facts.checks_goal and not only_reads(facts.tool):
        return Basis.GOAL_CHECK
    if facts.tool.read_only:
        return None
    # Removing a profile must not loosen the sessions that are under it.
    is_removed = facts.profile and facts.profile not in book.profiles
    if facts.profile == Profile.READ_ONLY or is_removed:
        return Basis.PROFILE
    return Basis.PLAN_MODE if facts.planning else None
