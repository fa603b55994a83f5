"""What a team lets its agents do."""

from django.db import models

from approvals.models.requests import Terms
from signoff.accounts.models import TeamSetting
from signoff.db.fields import CleanTextField, OrderedJSONField


class Effect(models.TextChoices):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Rule(TeamSetting):
    """It matches a call that meets all of its criteria. An empty criterion is always met.

    Groups, users and profiles are held by name. If one goes, the rule stays as strict as it was.
    """

    name = models.CharField(max_length=64)
    # Names or globs.
    tool = models.CharField(max_length=128)
    agent = models.CharField(max_length=64, blank=True)
    # The user is in one of the groups, and the turn has one of the origins.
    groups = OrderedJSONField(default=list)
    origin = OrderedJSONField(default=list)
    # Patterns as in a .gitignore file.
    path = OrderedJSONField(default=list)
    # Patterns for the commands of a shell line.
    command = OrderedJSONField(default=list)
    profile = models.CharField(max_length=64, blank=True)
    after_untrusted = models.BooleanField(default=False)
    # A CEL condition over ``args``.
    when = CleanTextField(blank=True)

    effect = models.CharField(max_length=8, choices=Effect)
    approver_group = models.CharField(max_length=64, blank=True)
    approver_users = OrderedJSONField(default=list)
    approver_count = models.PositiveSmallIntegerField(default=1)
    exclude_requester = models.BooleanField(default=False)
    remind_every_seconds = models.PositiveIntegerField(null=True)
    escalate_after_seconds = models.PositiveIntegerField(null=True)
    escalate_to = models.CharField(max_length=64, blank=True)
    expires_after_seconds = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="rule_name_unique")]

    @property
    def terms(self) -> Terms:
        users = tuple(sorted(self.approver_users))
        return Terms(self.approver_group, users, self.approver_count, self.exclude_requester)


class Profile(TeamSetting):
    """A name under which rules can ask or deny more. A session is put under one."""

    READ_ONLY = "read-only"  # Built in.

    name = models.CharField(max_length=64)
    description = CleanTextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="profile_name_unique")]


class Pause(TeamSetting):
    """The brake. While it is on, no call starts to a tool that its name or glob matches."""

    EVERYTHING = "*"  # No model is asked either.

    name = models.CharField(max_length=64)
    paused = models.BooleanField(default=True)
    reason = CleanTextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="pause_name_unique")]
