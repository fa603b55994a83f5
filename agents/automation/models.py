"""Locks are taken in this order: a session that exists, the team, an automation, the audit head."""

from datetime import datetime

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from agents.automation.timing import Timing
from agents.models import Agent
from signoff.accounts.models import TeamSetting, User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id
from signoff.secrets import EncryptedTextField


class Kind(models.TextChoices):
    """Each is also the source of a session, and the origin of a turn."""

    SCHEDULE = "schedule"
    TRIGGER = "trigger"


class Notify(models.TextChoices):
    ALWAYS = "always", "After every run"
    FAILURES = "failures", "Only of failures"


class Signature(models.TextChoices):
    STANDARD = "standard", "Standard Webhooks"
    GITHUB = "github", "GitHub"


class State(models.TextChoices):
    ACTIVE = "active"
    PAUSED = "paused"
    FINISHED = "finished"


class Automation(TeamSetting):
    """A schedule or a trigger: a prompt that an agent is given in its owner's name."""

    kind = models.CharField(max_length=16, choices=Kind)
    name = models.CharField(max_length=64)
    owner = models.ForeignKey(User, models.CASCADE, related_name="automations")
    # It is an entry of the team file. Any other is its owner's own, and no file touches it.
    declared = models.BooleanField(default=False)
    agent = models.ForeignKey(Agent, models.RESTRICT, related_name="+")
    prompt = CleanTextField()
    profile = models.CharField(max_length=64, blank=True)
    # What the session had read in which an agent wrote the prompt. Each run starts so marked.
    untrusted = OrderedJSONField(default=list)
    # An agent wrote the prompt, which therefore runs no skill by starting with its name.
    by_agent = models.BooleanField(default=False)
    keep_for_seconds = models.PositiveIntegerField(null=True)
    notify = models.CharField(max_length=16, choices=Notify, default=Notify.ALWAYS)
    channels = OrderedJSONField(default=list)
    # A username, or empty for the operator.
    changed_by = models.CharField(max_length=150, blank=True)
    changed_at = models.DateTimeField(default=timezone.now)

    # There are two separate pauses, so that neither the owner nor an admin can lift the other's.
    # This one is set by the owner, or by Signoff when it keeps failing or cannot run.
    pause_reason = CleanTextField(blank=True)
    paused_by_owner = models.BooleanField(default=False)
    # The other one: the username of the admin who paused it.
    paused_by_admin = models.CharField(max_length=150, blank=True)
    failures_in_a_row = models.PositiveIntegerField(default=0)
    # What the owner has been told since they last opened its page.
    unread = models.PositiveIntegerField(default=0)

    # Of a schedule.
    cron = models.CharField(max_length=200, blank=True)
    at = models.CharField(max_length=64, blank=True)
    time_zone = models.CharField(max_length=64, blank=True)
    due_at = models.DateTimeField(null=True)

    # Of a trigger.
    signature = models.CharField(max_length=16, choices=Signature, blank=True)
    secret = EncryptedTextField(blank=True)
    secret_env = models.CharField(max_length=128, blank=True)
    old_secret = EncryptedTextField(blank=True)
    old_secret_until = models.DateTimeField(null=True)
    # Only the latest is kept, since anyone can cause one.
    refusal = CleanTextField(blank=True)
    refused_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="schedule_due")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["team", "kind", "name"],
                condition=Q(declared=True),
                name="declared_automation_name_unique",
            ),
            models.UniqueConstraint(
                fields=["team", "owner", "kind", "name"],
                condition=Q(declared=False),
                name="own_automation_name_unique",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("automation", args=[self.kind, self.id])

    @property
    def is_schedule(self) -> bool:
        return self.kind == Kind.SCHEDULE

    @property
    def label(self) -> str:
        return f"{Kind(self.kind).label}: {self.name}"

    @property
    def timing(self) -> Timing:
        return Timing(self.cron, self.at, self.time_zone)

    @property
    def why_paused(self) -> str:
        held = f"{self.paused_by_admin}, an admin, paused it." if self.paused_by_admin else ""
        return f"{held} {self.pause_reason}".strip()

    @property
    def state(self) -> State:
        if self.why_paused:
            return State.PAUSED
        return State.FINISHED if self.is_schedule and self.due_at is None else State.ACTIVE

    @property
    def takes_old_secret(self) -> bool:
        return self.old_secret_until is not None and self.old_secret_until > timezone.now()

    def plan(self, after: datetime) -> None:
        runs = self.is_schedule and not self.why_paused
        self.due_at = self.timing.next_after(after) if runs else None

    def store(self, *fields: str) -> None:
        """For all but its terms: ``save`` makes the team's turns read their rules again."""
        values = {field: getattr(self, field) for field in fields}
        Automation.objects.filter(id=self.id).update(**values)


class Run(models.Model):
    """A schedule's tick or a trigger's delivery, and what came of it. It holds no answer."""

    class Cause(models.TextChoices):
        TICK = "tick"
        CATCH_UP = "catch_up"
        MANUAL = "manual"
        DELIVERY = "delivery"

    class Status(models.TextChoices):
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"
        SKIPPED = "skipped"

    id = models.UUIDField(primary_key=True, default=new_id)
    automation = models.ForeignKey(Automation, models.CASCADE, related_name="runs", db_index=False)
    cause = models.CharField(max_length=16, choices=Cause)
    tick = models.DateTimeField(null=True)
    delivery_id = models.CharField(max_length=200, blank=True)
    # Of the body, where the signature does not cover the delivery's id.
    digest = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    note = CleanTextField(blank=True)
    # Not foreign keys: a run outlives its session.
    session_id = models.UUIDField(null=True)
    turn_id = models.UUIDField(null=True, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["automation", "id"], name="run_in_order"),
            models.Index(fields=["automation"], condition=Q(status="running"), name="run_open"),
            models.Index(fields=["ended_at"], condition=Q(digest=""), name="run_to_forget"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["automation", "tick"], name="one_run_per_tick"),
            models.UniqueConstraint(
                fields=["automation", "delivery_id"],
                condition=~Q(delivery_id=""),
                name="one_run_per_delivery",
            ),
            models.UniqueConstraint(
                fields=["automation", "digest"], condition=~Q(digest=""), name="one_run_per_body"
            ),
            models.UniqueConstraint(
                fields=["automation"],
                condition=Q(status="running") & ~Q(cause="delivery"),
                name="scheduled_runs_do_not_overlap",
            ),
        ]
