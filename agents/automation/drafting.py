"""Checking a member's own schedule or trigger. Nothing is saved here."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.conf import settings
from django.utils import timezone

from agents.access import agents_of, require_may_act
from agents.automation.access import automations_of
from agents.automation.models import Automation, Kind
from agents.automation.terms import TERMS, When, set_terms
from agents.kernel.gate import gate
from signoff.accounts.models import Member
from signoff.errors import Conflict
from signoff.teamfile.faults import Fault, Refused, quoted
from signoff.teamfile.specs import parse

PASSED = "That time has passed. It is now {now}."


def draft_new(member: Member, kind: str, data: Mapping[str, Any]) -> Automation:
    """Only under the team's lock do the count and the name still hold when it is saved."""
    require_may_act(member)
    limit = settings.LIMITS.automations
    if automations_of(member, kind).filter(declared=False).count() >= limit:
        detail = f"A person may have {limit} {kind}s in a team (SIGNOFF_LIMIT_AUTOMATIONS)."
        raise Conflict(f"too_many_{kind}s", f"{detail} Delete one first.")
    row = Automation(team_id=member.team_id, owner=member.user, kind=kind)
    if kind == Kind.SCHEDULE and not data.get("time_zone"):
        data = {**data, "time_zone": member.user.time_zone}
    revise(member, row, data)
    return row


def revise(member: Member, row: Automation, data: Mapping[str, Any]) -> None:
    """Give the row these terms, or raise ``Refused`` with every fault."""
    terms, faults = parse(TERMS[row.kind], dict(data), None)
    if terms is None:
        raise Refused(faults)
    agents = {agent.name: agent for agent in agents_of(member)}
    if terms.agent not in agents:
        reason = f"There is no agent {quoted(terms.agent)}."
        faults.append(Fault(("agent",), reason, terms.agent, agents))
    if terms.profile and terms.profile not in (profiles := gate().profiles(member.team_id)):
        reason = f"There is no profile {quoted(terms.profile)}."
        faults.append(Fault(("profile",), reason, terms.profile, profiles))
    others = automations_of(member, row.kind).filter(declared=False).exclude(id=row.id)
    if others.filter(name=terms.name).exists():
        reason = f"You have a {row.kind} named {quoted(terms.name)} already. Choose another name."
        faults.append(Fault(("name",), reason))
    if isinstance(terms, When) and terms.timing != row.timing:
        faults += if_passed(terms)
    if faults:
        raise Refused(faults)
    set_terms(row, terms)
    row.agent, row.changed_by = agents[terms.agent], member.user.username
    row.changed_at = timezone.now()


def if_passed(when: When) -> Iterator[Fault]:
    if when.timing.next_after(now := timezone.now()) is None:
        yield Fault(("at",), PASSED.format(now=when.timing.say(now)))
