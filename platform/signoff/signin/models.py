"""Identities at the provider and second factors are rows of django-allauth's."""

from django.db import models

from signoff.accounts.models import Group, Member, Role, User
from signoff.outbox.table import Outgoing


class MappedStanding(models.Model):
    """The part of a membership that the mapping gave, and so the part that it may take back."""

    member = models.OneToOneField(Member, models.CASCADE, primary_key=True, related_name="mapped")
    gave_membership = models.BooleanField(default=False)
    # As the last sign-in left it. If the member's differs, someone has set it by hand since.
    role = models.CharField(max_length=16, choices=Role)
    role_by_hand = models.CharField(max_length=16, choices=Role, blank=True)
    groups = models.ManyToManyField(Group, related_name="+")
    kept_as_last_admin = models.BooleanField(default=False)


class AttemptCount(models.Model):
    # Keyed with the site's secret, since a typed username is often a password in the wrong field.
    digest = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)


class Letter(Outgoing):
    """A mail about an account. Its link is made as it is sent, so the row holds no secret."""

    class Purpose(models.TextChoices):
        RESET = "reset"
        CONFIRM = "confirm"

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=8, choices=Purpose)
    address = models.EmailField()
