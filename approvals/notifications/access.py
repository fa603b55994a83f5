"""Who reads the delivery log."""

from django.db.models import QuerySet

from approvals.notifications.models import Delivery
from signoff.accounts.models import Member
from signoff.errors import Forbidden, Invalid


def deliveries_of(member: Member, status: str = "") -> QuerySet[Delivery]:
    if not member.oversees:
        raise Forbidden("admins_only", "Only admins and auditors may read the delivery log.")
    deliveries = Delivery.objects.filter(team=member.team_id).select_related("user")
    if status and status not in Delivery.Status.values:
        detail = f"status: Use one of {', '.join(Delivery.Status.values)}."
        raise Invalid("invalid_parameter", detail, field="status")
    return deliveries.filter(status=status) if status else deliveries
