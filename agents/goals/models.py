from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.models import Session
from signoff.accounts.models import User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id


class Reason(models.TextChoices):
    """Why a goal is paused. ``agents.goals.texts`` has a sentence for each."""

    REQUESTED = "requested"
    BUDGET_SPENT = "budget_spent"
    CANCELLED = "cancelled"
    REFUSED = "refused"
    UNFINISHED_TURNS = "unfinished_turns"
    BLOCKED = "blocked"
    SAME_GAPS = "same_gaps"
    CHECKS_FAILED = "checks_failed"
    STALLED = "stalled"
    TURN_LIMIT = "turn_limit"
    CANNOT_RUN = "cannot_run"
    NO_ACCESS = "no_access"
    PLANNING = "planning"
    REWOUND = "rewound"


class Goal(models.Model):
    """Whoever changes one holds its session's lock. Clearing it deletes it."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        ACHIEVED = "achieved"

    # These count towards a pause. Like ``gap_digests``, they start again when it is resumed.
    COUNTS = ("turns_in_a_row", "unfinished_turns", "idle_turns", "blocked_claims", "failed_checks")

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.OneToOneField(Session, models.CASCADE, related_name="+")
    # Who set it. Its turns run under their authority.
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    objective = CleanTextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.ACTIVE)
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    # What the last turn's error, or the blocked agent, said.
    detail = CleanTextField(blank=True)
    token_budget = models.PositiveBigIntegerField(null=True)
    tokens = models.PositiveBigIntegerField(default=0)
    # Null once a request's price was not known.
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True, default=0)
    turns = models.PositiveIntegerField(default=0)
    checks = models.PositiveIntegerField(default=0)
    # From the latest verdict.
    findings = CleanTextField(blank=True)
    gaps = OrderedJSONField(default=list)
    # The turn in which it was achieved.
    achieved_in = models.UUIDField(null=True)
    turns_in_a_row = models.PositiveIntegerField(default=0)
    unfinished_turns = models.PositiveSmallIntegerField(default=0)
    idle_turns = models.PositiveSmallIntegerField(default=0)
    blocked_claims = models.PositiveSmallIntegerField(default=0)
    failed_checks = models.PositiveSmallIntegerField(default=0)
    gap_digests = OrderedJSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=(Q(status="paused") & ~Q(reason=""))
                | (~Q(status="paused") & Q(reason="")),
                name="goal_pauses_with_reason",
            )
        ]

    @property
    def is_active(self) -> bool:
        return self.status == self.Status.ACTIVE

    def is_spent(self, more_tokens: int = 0) -> bool:
        return self.token_budget is not None and self.tokens + more_tokens >= self.token_budget
