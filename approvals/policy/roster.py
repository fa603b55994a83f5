"""Who in a team could vote, and so whether a requirement can be met at all."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from approvals.models import Request, Requirement
from signoff.accounts.models import SERVICE_SUFFIX, Member, Role, Team
from signoff.service_accounts.keeping import tied_to


class Person(NamedTuple):
    username: str
    is_admin: bool
    groups: frozenset[str]


def read_roster(team_id: UUID) -> tuple[Person, ...]:
    members = Member.objects.filter(team=team_id, user__is_active=True).exclude(role=Role.AUDITOR)
    groups = defaultdict(set)
    for username, role, group in members.values_list("user__username", "role", "groups__name"):
        groups[username, role == Role.ADMIN].add(group)
    return tuple(Person(*who, frozenset(filter(None, names))) for who, names in groups.items())


@lru_cache(maxsize=128)
def roster_of(team_id: UUID, revision: int) -> tuple[Person, ...]:
    return read_roster(team_id)


def shortfall(request: Request, team: Team) -> str | None:
    """Why a pending approval cannot be approved as the team now stands, if it cannot."""
    if not (request.is_pending and request.kind == Request.Kind.APPROVAL):
        return None
    roster = roster_of(team.id, team.revision)
    voted = [vote.user for vote in request.standing_votes]
    for requirement in request.requirements.all():
        missing = requirement.count - request.approvals_for(requirement)
        able = voters(requirement, roster, request.requester.username)
        barred = voted + [request.requester] * requirement.exclude_requester
        names = {user.username for user in barred}
        if any(name.endswith(SERVICE_SUFFIX) for name in able | names):
            names |= tied_to(barred)
        left = len(able - names)
        if left < missing:
            return _explain(requirement, left)
    return None


def voters(requirement: Requirement, roster: tuple[Person, ...], requester: str) -> set[str]:
    return {person.username for person in roster if requirement.admits(*person, requester)}


def how_many(count: int) -> str:
    return {0: "nobody", 1: "only one person"}.get(count, f"only {count} people")


def _explain(requirement: Requirement, left: int) -> str:
    waits = requirement.escalate_to and not requirement.escalated
    advice = f"It will go to {requirement.escalate_to} as well." if waits else ""
    return (
        f"This needs {requirement.description}, and {how_many(left)} can still give one. "
        f"{advice or 'An admin has to add approvers, or it will expire.'}"
    )
