from typing import Any
from uuid import UUID

from django.db import models
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone

from signoff.accounts.departures import departed
from signoff.accounts.models import Member, Team, TeamSetting, User
from signoff.errors import Conflict
from signoff.ids import new_id


class Period(TeamSetting):
    """Without a row, the team keeps these for ever."""

    class Name(models.TextChoices):
        SESSIONS = "sessions", "Idle sessions"
        AUDIT = "audit", "Contents of audit entries"

    name = models.CharField(max_length=16, choices=Name)
    keep_for_seconds = models.PositiveIntegerField()
    # For the audit trail: the entry up to which it has been erased.
    reached_seq = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="period_name_unique")]


class Leaver(models.Model):
    """Someone who was in the team once, and whose data it may still have."""

    id = models.BigAutoField(primary_key=True)
    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="leaver_once")]


class Erasure(models.Model):
    """A person's data is being deleted. The row goes with the last of it."""

    id = models.UUIDField(primary_key=True, default=new_id)
    # Null for the account itself, which goes once its teams are done.
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="erasures")
    # An account that is nobody's. It takes their place in the records that stay.
    stand_in = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    with_trail = models.BooleanField(default=False)
    # The team's sessions are gone through in order of id: those up to this one are done.
    after_session = models.UUIDField(null=True)
    # The one that is being redacted, and its last event that has been.
    redacting = models.UUIDField(null=True)
    after_seq = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    # Whoever takes a step moves it ahead meanwhile, which keeps other processes away.
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="erasure_once")]


@receiver(departed)
def _remember_leaver(team_id: UUID, user_id: UUID, **_: Any) -> None:
    Leaver.objects.get_or_create(team_id=team_id, user_id=user_id)


@receiver(pre_save, sender=Member)
def _keep_out_meanwhile(instance: Member, **_: Any) -> None:
    """What they made after coming back would be deleted with the rest."""
    here = models.Q(team=instance.team_id) | models.Q(team=None)
    if instance._state.adding and Erasure.objects.filter(here, user=instance.user_id).exists():
        detail = f"{instance.user.username}'s data is being deleted. Add them when that is done."
        raise Conflict("being_erased", detail)
