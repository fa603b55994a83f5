"""Limits on what models may cost, and the ledger that they are checked against."""

from django.db import models
from django.utils import timezone

from agents.models import Session
from signoff.accounts.models import Team, TeamSetting
from signoff.ids import new_id


class Period(models.TextChoices):
    TURN = "turn"
    DAY = "day"
    MONTH = "month"


class Budget(TeamSetting):
    """For one user, for each user, for one agent or else for the whole team."""

    EACH_USER = "*"
    # Set by ``standing.read_budgets``.
    current_top_ups: list["TopUp"]

    name = models.CharField(max_length=64)
    per = models.CharField(max_length=8, choices=Period)
    user = models.CharField(max_length=150, blank=True)
    agent = models.CharField(max_length=64, blank=True)
    tokens = models.PositiveBigIntegerField(null=True)
    cost = models.DecimalField(max_digits=14, decimal_places=6, null=True)  # US dollars.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "name"], name="budget_name_unique"),
            models.CheckConstraint(
                condition=models.Q(tokens__isnull=False) | models.Q(cost__isnull=False),
                name="budget_limits_something",
            ),
        ]


class TopUp(TeamSetting):
    """Raises a budget's limit for one account, until its period ends."""

    budget = models.ForeignKey(Budget, models.CASCADE, related_name="top_ups")
    account = models.CharField(max_length=160)
    period = models.CharField(max_length=10, blank=True)  # Its first day. Empty for a turn.
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=14, decimal_places=6, default=0)
    created_at = models.DateTimeField(default=timezone.now)


class Spend(models.Model):
    """What an account used on one day, in UTC. ``approvals.budgets.ledger`` writes it.

    It is kept whether or not there are budgets, so that a new one counts its whole period. It
    outlives the sessions that it counts, and ``approvals.usage`` reports from it.
    """

    pk = models.CompositePrimaryKey("team", "account", "day", "agent", "model", "cache_miss")
    team = models.ForeignKey(Team, models.CASCADE, db_index=False, db_constraint=False)
    # ``team``, ``user:NAME``, ``agent:NAME`` or ``turn:ID``.
    account = models.CharField(max_length=160)
    day = models.DateField()
    # A user's account is itemised by these three. In the others they are empty.
    agent = models.CharField(max_length=64, blank=True)
    model = models.CharField(max_length=64, blank=True)
    cache_miss = models.CharField(max_length=16, blank=True)
    model_calls = models.PositiveIntegerField(default=0)
    # As the providers reported them, and the model calls for which they gave no figures.
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    unreported = models.PositiveIntegerField(default=0)
    # What budgets count: input and output, and our estimate of each unreported prompt.
    tokens = models.PositiveBigIntegerField()
    # Whole numbers, because SQLite would add decimals as floats.
    nanodollars = models.PositiveBigIntegerField()
    # Model calls whose cost is not known, and so is not in that sum.
    unpriced = models.PositiveIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["team", "day"], condition=~models.Q(model=""), name="spend_items")
        ]


class BudgetWarning(models.Model):
    """A session has been warned that a limit is near, and is not warned of it again."""

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, db_index=False)
    key = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="warned_once")]
