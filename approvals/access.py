"""Who sees a request, and who may settle it. Seeing one grants nothing else of its session."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.access import find
from approvals.models import Request, Requirement
from signoff.accounts.models import Member, Role


def requests_of(member: Member) -> QuerySet[Request]:
    """Those that the member made, or is among the people to decide."""
    visible = Q(requester=member.user_id)
    if member.role != Role.AUDITOR:
        named = Q(group__in=member.groups.values("name"))
        if member.is_admin:
            named |= Q(group="")
            visible |= Q(kind=Request.Kind.UNKNOWN)
        visible |= Q(Exists(Requirement.objects.filter(named, request=OuterRef("id"))))
    return Request.objects.filter(visible, team=member.team_id)


def pending_count(member: Member) -> int:
    return requests_of(member).filter(status=Request.Status.PENDING).count()


def access_request(
    member: Member, request_id: str | UUID, kind: Request.Kind | None = None
) -> Request:
    requests = requests_of(member).filter(kind=kind) if kind else requests_of(member)
    what = "unknown outcome" if kind == Request.Kind.UNKNOWN else kind or "request"
    return find(requests, request_id, what)


def group_names(member: Member) -> set[str]:
    return set(member.groups.values_list("name", flat=True))


def counts_for(member: Member, groups: Collection[str], request: Request) -> list[Requirement]:
    """The requirements that the member's vote would count towards."""
    is_requester = member.user_id == request.requester_id

    def qualifies(requirement: Requirement) -> bool:
        if is_requester and requirement.exclude_requester:
            return False
        return requirement.group in groups if requirement.group else is_requester or member.is_admin

    return [r for r in request.requirements.all() if member.may_act and qualifies(r)]
