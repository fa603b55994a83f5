"""What all of a team's rules together say about one call."""

from dataclasses import dataclass
from enum import StrEnum

from approvals.models import Effect, Profile, Rule, Terms
from approvals.policy.book import Book
from approvals.policy.matching import Facts, Finding, examine


class Basis(StrEnum):
    """What a verdict rests on."""

    RULE = "rule"
    DEFAULT = "default"
    PROFILE = "profile"
    # The rest are the gate's, which knows more than the rules.
    UNKNOWN_OUTCOME = "unknown_outcome"
    EDIT = "edit"
    APPROVAL = "approval"
    GRANT = "grant"
    UNATTENDED = "unattended"
    USER_REMOVED = "user_removed"


@dataclass(frozen=True, slots=True)
class Ruling:
    effect: Effect
    basis: Basis
    # The matching rules that have this effect.
    rules: tuple[Rule, ...] = ()
    # One for each rule about the tool.
    findings: tuple[Finding, ...] = ()

    @property
    def names(self) -> list[str]:
        return [rule.name for rule in self.rules]

    @property
    def terms(self) -> set[Terms]:
        """Every asking rule's terms hold."""
        return {rule.terms for rule in self.rules if rule.effect == Effect.ASK}

    @property
    def names_approvers(self) -> bool:
        return any(terms.names_approvers for terms in self.terms)


def rule_on(book: Book, facts: Facts) -> Ruling:
    """Deny beats ask and ask beats allow, whatever the order of the rules."""
    candidates = book.rules_for(facts.tool.name)
    findings = tuple(examine(rule, facts) for rule in candidates)
    if _is_read_only(book, facts.profile) and not facts.tool.read_only:
        return Ruling(Effect.DENY, Basis.PROFILE, findings=findings)
    matching = [rule for rule, found in zip(candidates, findings, strict=True) if found["matched"]]
    for effect in (Effect.DENY, Effect.ASK, Effect.ALLOW):
        if rules := tuple(rule for rule in matching if rule.effect == effect):
            return Ruling(effect, Basis.RULE, rules, findings)
    default = Effect.ALLOW if facts.tool.is_harmless(facts.arguments) else Effect.ASK
    return Ruling(default, Basis.DEFAULT, findings=findings)


def _is_read_only(book: Book, profile: str) -> bool:
    """Removing a profile must not loosen the sessions that are under it."""
    return profile == Profile.READ_ONLY or bool(profile and profile not in book.profiles)
