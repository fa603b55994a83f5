from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from agents.models import Session
from signoff.accounts.departures import departed
from signoff.accounts.models import Team, User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id


class Grant(models.Model):
    """Lets one user's calls that are like an approved one run without asking."""

    id = models.UUIDField(primary_key=True, default=new_id)
    team = models.ForeignKey(Team, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE, related_name="grants", db_index=False)
    # It lasts for one session, or for all of the user's until a time.
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="grants")
    expires_at = models.DateTimeField(null=True)
    agent = models.CharField(max_length=64)
    tool = CleanTextField()
    # The tool's definition. If that changes, the grant covers nothing.
    fingerprint = models.CharField(max_length=64)
    # One of the approval's offers, and the approved call's arguments.
    offer = OrderedJSONField()
    arguments = OrderedJSONField()
    # The rules that the card named. A call that any other rule asks about still asks.
    rules = OrderedJSONField()
    granted_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["user", "fingerprint"], name="grant_lookup")]
        constraints = [
            models.CheckConstraint(
                condition=Q(session__isnull=True, expires_at__isnull=False)
                | Q(session__isnull=False, expires_at__isnull=True),
                name="grant_has_one_end",
            )
        ]


@receiver(departed)
def _end_with_departure(team_id: UUID, user_id: UUID, **_: Any) -> None:
    """Otherwise they would hold again on the day that the person is let back in."""
    own = Grant.objects.filter(team=team_id, user=user_id, revoked_at=None)
    own.update(revoked_at=timezone.now())
