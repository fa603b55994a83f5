"""Who sees a grant. Whoever sees one and may act can revoke it."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from approvals.models import Grant
from signoff.accounts.models import Member


def grants_of(member: Member) -> QuerySet[Grant]:
    """A member's own. Admins and auditors see the team's."""
    grants = Grant.objects.filter(team=member.team_id).select_related("user", "granted_by")
    return grants if member.oversees else grants.filter(user=member.user_id)


def in_force(grants: QuerySet[Grant]) -> QuerySet[Grant]:
    return grants.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), revoked_at=None)
