"""What waits for a person, whose votes it needs, and the votes that it has."""

from collections.abc import Collection
from typing import Any, NamedTuple
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.extras.provenance import describe_source
from agents.models import Call, Frame, Runner, Session, Turn
from agents.models.history import SUBMIT_PLAN_NAME
from signoff.accounts.models import Team, User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id


class Terms(NamedTuple):
    """Whose votes are needed. With no group and no users: the requester's, or an admin's."""

    group: str = ""
    users: tuple[str, ...] = ()
    votes: int = 1
    exclude_requester: bool = False

    @property
    def names_approvers(self) -> bool:
        """Whether the requester's own click is not enough."""
        return self != Terms()

    @property
    def description(self) -> str:
        votes = "1 approval" if self.votes == 1 else f"{self.votes} approvals"
        default = "admins" if self.exclude_requester else "the requester or an admin"
        people = " or ".join(filter(None, (self.group, *self.users))) or default
        return f"{votes} from {people}{' other than the requester' * self.exclude_requester}"

    def admits(
        self, username: str, is_admin: bool, groups: Collection[str], requester: str
    ) -> bool:
        if username == requester and self.exclude_requester:
            return False
        if self.group or self.users:
            return self.group in groups or username in self.users
        return is_admin or username == requester


class Request(models.Model):
    """Something in the inbox. It changes only under its session's lock."""

    class Kind(models.TextChoices):
        APPROVAL = "approval"
        QUESTION = "question"
        UNKNOWN = "unknown"  # A call that may or may not have run.
        TOP_UP = "top_up"  # A frame that waits at a budget's limit.

    class Finding(models.TextChoices):
        """What a person found to have become of a call with an unknown outcome."""

        TOOK_EFFECT = "took_effect"
        NO_EFFECT = "no_effect"
        UNCLEAR = "unclear"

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
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="requests")
    call = models.ForeignKey(Call, models.CASCADE, null=True, related_name="requests")
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    requester = models.ForeignKey(User, models.PROTECT, related_name="requests")
    agent_path = OrderedJSONField()
    # The session's source and label, and the turn's origin.
    source = models.CharField(max_length=16, choices=Session.Source, default=Session.Source.WEB)
    label = CleanTextField(blank=True)
    origin = models.CharField(max_length=16, choices=Turn.Origin, default=Turn.Origin.USER)
    # All that an approver sees of the session: the start of the message that began the turn, and
    # of what the agent said as it made the call.
    asked_for = CleanTextField(blank=True)
    reason = CleanTextField(blank=True)
    # The sources of untrusted content that the session had read.
    untrusted = OrderedJSONField(default=list)
    # An approval binds its votes to the digest, and names the rules that asked for it.
    digest = models.CharField(max_length=80, blank=True)
    rules = OrderedJSONField(default=list)
    # What hooks asked for it, and why: each is a ``policy.opinions.Demand``.
    demands = OrderedJSONField(default=list)
    # The grants that it may be turned into, each a ``grants.offers.Offer``, and the tool's
    # definition that they would be for.
    offers = OrderedJSONField(default=list)
    fingerprint = models.CharField(max_length=64, blank=True)
    # For a top-up, the budget as it stood: an ``inbox.shapes.SpentBudgetData``.
    budget = OrderedJSONField(null=True)
    # The diff that the call would make, if its tool can tell.
    preview = CleanTextField(blank=True)
    # What a caller says that its own tool does. Approvers have nowhere else to read it.
    tool_description = CleanTextField(blank=True)
    # A running tool's question: as the arguments of ``ask_user``, and perhaps a ``form``.
    question = OrderedJSONField(null=True)
    finding = models.CharField(max_length=16, choices=Finding, blank=True)
    # The last call of the same tool in the turn that may already have run. In a fork it can be
    # the origin's, and so be deleted first.
    after_unknown = models.ForeignKey(
        Call, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    # The answer to a question, or the note of whoever settled anything else.
    response = CleanTextField(blank=True)
    settled_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    remind_every_seconds = models.PositiveIntegerField(null=True)
    remind_at = models.DateTimeField(null=True)
    reminders = models.PositiveSmallIntegerField(default=0)
    # The earliest of its reminder, its escalations and its expiry.
    due_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["team", "status", "id"], name="request_inbox"),
            models.Index(fields=["team", "updated_at"], name="request_latest"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["call"], condition=Q(status="pending"), name="one_pending_request"
            ),
            models.CheckConstraint(
                condition=Q(kind="top_up", call__isnull=True)
                | (~Q(kind="top_up") & Q(call__isnull=False)),
                name="request_has_call",
            ),
        ]

    @property
    def is_pending(self) -> bool:
        return self.status == self.Status.PENDING

    @property
    def is_plan(self) -> bool:
        return self.kind == self.Kind.APPROVAL and self.subject.tool == SUBMIT_PLAN_NAME

    @property
    def comes_from(self) -> str:
        return describe_source(self.source, self.label, self.origin)

    @property
    def subject(self) -> Call:
        """The call, for the kinds that have one."""
        assert self.call is not None
        return self.call

    @property
    def arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = self.question or self.subject.arguments
        return arguments

    @property
    def form(self) -> dict[str, Any] | None:
        return self.question.get("form") if self.question else None

    @property
    def standing_votes(self) -> list["Vote"]:
        """An edit changes the digest, and so voids the votes before it."""
        return [v for v in self.votes.all() if v.digest == self.digest and not v.is_withdrawn]

    @property
    def needs(self) -> str:
        return ", and ".join(requirement.description for requirement in self.requirements.all())

    def has_vote_by(self, user_id: UUID) -> bool:
        return any(vote.user_id == user_id for vote in self.standing_votes)

    def approvals_for(self, requirement: "Requirement") -> int:
        return sum(
            vote.decision == Vote.Decision.APPROVE and str(requirement.id) in vote.counts_for
            for vote in self.standing_votes
        )


class Audience(models.Model):
    """People in whose inbox a request stands, besides its requester."""

    ADMINS = "admins"

    pk = models.CompositePrimaryKey("request", "key")
    request = models.ForeignKey(Request, models.CASCADE, related_name="audience", db_index=False)
    # ``admins``, ``group:NAME`` or ``user:NAME``.
    key = models.CharField(max_length=160)


class Requirement(models.Model):
    """Whose votes an approval needs. All of an approval's requirements must be met."""

    id = models.UUIDField(primary_key=True, default=new_id)
    request = models.ForeignKey(Request, models.CASCADE, related_name="requirements")
    # Names and not keys: when a group is deleted, the requirement must neither vanish nor fall to
    # the requester.
    group = models.CharField(max_length=64, blank=True)
    users = OrderedJSONField(default=list)
    count = models.PositiveSmallIntegerField(default=1)
    exclude_requester = models.BooleanField(default=False)
    # Once it is escalated, the votes of a second group count too.
    escalate_to = models.CharField(max_length=64, blank=True)
    escalate_at = models.DateTimeField(null=True)
    escalated = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    @property
    def terms(self) -> Terms:
        return Terms(self.group, tuple(self.users), self.count, self.exclude_requester)

    @property
    def description(self) -> str:
        return self.terms.description + f", or from {self.escalate_to}" * self.escalated

    @property
    def audience(self) -> set[str]:
        groups = filter(None, (self.group, self.escalate_to * self.escalated))
        keys = {*(f"group:{name}" for name in groups), *(f"user:{name}" for name in self.users)}
        return keys if self.group or self.users else keys | {Audience.ADMINS}

    def admits(
        self, username: str, is_admin: bool, groups: Collection[str], requester: str
    ) -> bool:
        person = (username, is_admin, groups, requester)
        second = Terms(self.escalate_to, exclude_requester=self.exclude_requester)
        return self.terms.admits(*person) or (self.escalated and second.admits(*person))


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
    # The ids of the requirements that the voter qualified for at the moment of the vote. There is
    # at least one, unless the vote is withdrawn.
    counts_for = OrderedJSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["request", "user", "digest"], name="one_vote_each")
        ]

    @property
    def is_withdrawn(self) -> bool:
        """Its voter's data was deleted while the approval was pending."""
        return not self.counts_for
