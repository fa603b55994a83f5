from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.models import Call, Runner, Session, Turn
from signoff.accounts.models import Group, Team, TeamSetting, User
from signoff.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id


class Effect(models.TextChoices):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Rule(TeamSetting):
    name = models.CharField(max_length=64)
    # A name or a glob, and a CEL condition over ``args``.
    tool = models.CharField(max_length=128)
    when = CleanTextField(blank=True)
    effect = models.CharField(max_length=8, choices=Effect)
    # Without a group, the requester or a team admin decides.
    approver_group = models.ForeignKey(Group, models.RESTRICT, null=True)
    approver_count = models.PositiveSmallIntegerField(default=1)
    exclude_requester = models.BooleanField(default=False)
    expires_after_seconds = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="rule_name_unique")]


class Request(models.Model):
    """Something in the inbox. It changes only under its session's lock."""

    class Kind(models.TextChoices):
        APPROVAL = "approval"
        QUESTION = "question"
        UNKNOWN = "unknown"  # A call that may or may not have run.

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"
        ANSWERED = "answered"
        ACKNOWLEDGED = "acknowledged"
        EXPIRED = "expired"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=new_id)
    team = models.ForeignKey(Team, models.CASCADE, db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="requests")
    runner = models.ForeignKey(Runner, models.CASCADE, related_name="requests")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="requests")
    call = models.ForeignKey(Call, models.CASCADE, related_name="requests")
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    requester = models.ForeignKey(User, models.PROTECT, related_name="requests")
    agent_path = OrderedJSONField()
    # An approval binds its votes to the digest, and names the rules that asked for it.
    digest = models.CharField(max_length=80, blank=True)
    rules = OrderedJSONField(default=list)
    # The last call of the same tool in the turn that may already have run.
    after_unknown = models.ForeignKey(Call, models.CASCADE, null=True, related_name="+")
    # The answer to a question, or the note of whoever settled anything else.
    response = CleanTextField(blank=True)
    settled_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["team", "status", "id"], name="request_inbox"),
            models.Index(fields=["team", "updated_at"], name="request_latest"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["call"], condition=Q(status="pending"), name="one_pending_request"
            )
        ]

    @property
    def is_pending(self) -> bool:
        return self.status == self.Status.PENDING

    @property
    def arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = self.call.arguments
        return arguments

    @property
    def needs(self) -> str:
        return ", and ".join(requirement.description for requirement in self.requirements.all())

    def has_vote_by(self, user_id: UUID) -> bool:
        return any(
            (vote.user_id, vote.digest) == (user_id, self.digest) for vote in self.votes.all()
        )

    def approvals_for(self, requirement: "Requirement") -> int:
        return sum(
            (vote.decision, vote.digest) == (Vote.Decision.APPROVE, self.digest)
            and str(requirement.id) in vote.counts_for
            for vote in self.votes.all()
        )


class Requirement(models.Model):
    """Whose votes an approval needs. All of an approval's requirements must be met."""

    id = models.UUIDField(primary_key=True, default=new_id)
    request = models.ForeignKey(Request, models.CASCADE, related_name="requirements")
    # Empty for the requester and the team's admins. A name and not a key: when the group is
    # deleted, the requirement must neither vanish nor fall to the requester.
    group = models.CharField(max_length=64, blank=True)
    count = models.PositiveSmallIntegerField(default=1)
    exclude_requester = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    @property
    def terms(self) -> tuple[str, int, bool]:
        return self.group, self.count, self.exclude_requester

    @property
    def description(self) -> str:
        votes = "1 approval" if self.count == 1 else f"{self.count} approvals"
        people = self.group or ("admins" if self.exclude_requester else "the requester or an admin")
        return f"{votes} from {people}{' other than the requester' * self.exclude_requester}"


class Vote(models.Model):
    class Decision(models.TextChoices):
        APPROVE = "approve"
        REJECT = "reject"

    id = models.UUIDField(primary_key=True, default=new_id)
    request = models.ForeignKey(Request, models.CASCADE, related_name="votes", db_index=False)
    user = models.ForeignKey(User, models.PROTECT)
    decision = models.CharField(max_length=8, choices=Decision)
    digest = models.CharField(max_length=80)
    note = CleanTextField(blank=True)
    # The ids of the requirements that the voter qualified for at the moment of the vote.
    counts_for = OrderedJSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["request", "user", "digest"], name="one_vote_each")
        ]
