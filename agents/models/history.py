"""Frames and their histories. A history only grows: a rewind marks rows, and removes none."""

from enum import StrEnum
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.models.catalog import Agent
from agents.models.sessions import Outcome, Runner, Session, Task, Turn
from signoff.accounts.models import User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id

# Starts the name of every tool that a caller runs, and of no other.
CALLER_PREFIX = "caller__"
# The call that puts a plan up for approval. No other tool may have this name.
SUBMIT_PLAN_NAME = "submit_plan"


class Frame(models.Model):
    """One agent's own history inside a session."""

    class Status(models.TextChoices):
        IDLE = "idle"  # The root frame, between turns.
        RUNNING = "running"
        ENDED = "ended"

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="frames")
    runner = models.ForeignKey(Runner, models.CASCADE, related_name="frames", db_index=False)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    # The call that made the frame.
    call = models.OneToOneField("Call", models.CASCADE, null=True, related_name="child")
    agent = models.ForeignKey(Agent, models.RESTRICT)
    agent_path = OrderedJSONField()
    depth = models.PositiveSmallIntegerField(default=0)
    title = CleanTextField(blank=True)
    # For the root frame, the open turn or else the last one.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="frames")
    status = models.CharField(max_length=16, choices=Status, default=Status.IDLE)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    # False while the frame waits for a person, a sub-agent or a task.
    ready = models.BooleanField(default=False)
    # Set while it waits for tasks: when it goes on without them.
    waits_until = models.DateTimeField(null=True)
    # Set while a budget or a pause keeps it from going on. ``agents.kernel.holds`` has the keys.
    hold = OrderedJSONField(null=True)
    # False only if none of its calls waits for the caller's result. It spares the others a query.
    awaits_caller = models.BooleanField(default=False)
    # How often its holder has died since the frame last got any further.
    crashes = models.PositiveSmallIntegerField(default=0)
    # While a model is asked, its answer so far. ``agents.kernel.drafts`` has the keys.
    draft = OrderedJSONField(null=True)
    todos = OrderedJSONField(default=list)
    # Of an agent with very many tools, those whose definitions its model is shown.
    loaded_tools = OrderedJSONField(default=list)
    # A task that is one tool call and asks no model, such as a background command.
    runs_command = models.BooleanField(default=False)
    # It judges a claim that the goal is done, and may only read.
    checks_goal = models.BooleanField(default=False)
    # The model is sent this summary instead of the messages that it covers.
    summary = models.OneToOneField("Summary", models.SET_NULL, null=True, related_name="+")
    # Bulky results before this position are cut short in the prompt.
    trimmed_before = models.PositiveIntegerField(default=0)
    # The stretches of positions that were rewound, each as ``[start, end)``. No two touch.
    gaps = OrderedJSONField(default=list)
    # There was a rewind since its last turn started, which the next turn's model is to hear of.
    just_rewound = models.BooleanField(default=False)
    compaction_requested = models.BooleanField(default=False)
    # Between ``compaction.started`` and ``compaction.ended``, the reason for it.
    compacting = models.CharField(max_length=16, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["runner", "status"], name="frame_by_status"),
            models.Index(fields=["session"], condition=Q(hold__isnull=False), name="frame_held"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(parent__isnull=True, depth=0, id=models.F("session"))
                | Q(parent__isnull=False, depth__gt=0, turn__isnull=False),
                name="frame_is_root_or_child",
            )
        ]

    @property
    def is_root(self) -> bool:
        return self.depth == 0

    @property
    def first_position(self) -> int:
        """Where its history starts."""
        return next((end for start, end in self.gaps[:1] if start == 0), 0)

    @property
    def can_go_on(self) -> bool:
        return self.ready or self.compaction_requested or bool(self.compacting)

    @property
    def is_task(self) -> bool:
        return not self.is_root and self.id == self.runner_id


class Message(models.Model):
    class Role(models.TextChoices):
        USER = "user"  # From a person, or the prompt of a sub-agent.
        ASSISTANT = "assistant"
        TASK = "task"  # The result of a background task.
        NOTE = "note"  # From the kernel to the model.

    class Typed(StrEnum):
        """Kinds that only ``agents.commands`` gives. Text of no such kind is never interpreted."""

        SKILL = "skill"  # A person's ``/name``.
        SHELL = "shell"  # A person's ``!line``, and the message after it that holds its call.

    id = models.UUIDField(primary_key=True, default=new_id)
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="messages")
    role = models.CharField(max_length=16, choices=Role)
    # Why an answer stopped (done, length, refusal, interrupted), what a note is about, or a
    # ``Typed``.
    kind = models.CharField(max_length=32, blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, null=True, db_index=False)
    text = CleanTextField(blank=True)
    # The order of an answer's parts, where it is more than its text followed by its calls.
    # ``agents.context.parts`` reads and writes it.
    layout = OrderedJSONField(null=True)
    # As ``agents.attachments.shapes`` shows them. Null if there are none.
    attachments = OrderedJSONField(null=True)
    # It stays in the prompt word for word, through compaction.
    pinned = models.BooleanField(default=False)
    rewound = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # Without it, deleting a task would read everybody's messages to check the foreign key.
        indexes = [
            models.Index(fields=["task"], condition=Q(task__isnull=False), name="message_of_task")
        ]
        constraints = [
            models.UniqueConstraint(fields=["frame", "position"], name="message_in_order")
        ]


class Call(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        AWAITING_APPROVAL = "awaiting_approval"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        REJECTED = "rejected"
        DENIED = "denied"
        CANCELLED = "cancelled"
        UNKNOWN = "unknown"

    OPEN = (Status.PENDING, Status.AWAITING_APPROVAL, Status.RUNNING)
    # It may or may not have run, or was stopped in mid-run, and a second run would not be harmless.
    IN_DOUBT = Q(status=Status.UNKNOWN) | Q(
        status=Status.CANCELLED, repeatable=False, changes=True, started_at__isnull=False
    )

    id = models.UUIDField(primary_key=True, default=new_id)
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="calls")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="calls")
    message = models.ForeignKey(Message, models.CASCADE, related_name="calls", db_index=False)
    index = models.PositiveSmallIntegerField()
    provider_id = CleanTextField(blank=True)
    tool = CleanTextField()
    arguments = OrderedJSONField()
    # Once an approver has edited the arguments: the model's own, and the username for each edit.
    asked_arguments = OrderedJSONField(null=True)
    edited_by = OrderedJSONField(default=list)
    # The gate's latest verdict with its reasons, and whether the tool can change anything.
    ruling = OrderedJSONField(null=True)
    changes = models.BooleanField(default=False)
    # What the gate heard from outside about it, if it asked anyone.
    advice = OrderedJSONField(null=True)
    status = models.CharField(max_length=24, choices=Status, default=Status.PENDING)
    # Running, but in no process: a sub-agent, a person or the caller will supply the result.
    deferred = models.BooleanField(default=False)
    # Set when it is handed over to the caller: the deadline for the result.
    expires_at = models.DateTimeField(null=True)
    # As the tool declared when the call started. Recovery goes by it.
    repeatable = models.BooleanField(default=False)
    untrusted = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    # It was running when its server stopped, and has not started again. It may have taken effect.
    interrupted = models.BooleanField(default=False)
    # The state of things that its approvers were shown a preview against.
    basis = models.CharField(max_length=128, blank=True)
    # In a task that runs a command: the call that asked for it, whose approval covers this one.
    carries_on = models.UUIDField(null=True)
    # In a fork, the call that was really made. Only that one was judged and has a receipt.
    copy_of = models.UUIDField(null=True)
    # The call with an unknown outcome that this one repeats, and whose idempotency key it keeps.
    retry_of = models.UUIDField(null=True)
    # While it runs, the end of what it has printed: ``{"offset", "text"}``.
    output = OrderedJSONField(null=True)
    result = CleanTextField(blank=True)
    attachments = OrderedJSONField(default=list)
    rewound = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["id"],
                condition=Q(expires_at__isnull=False, ended_at__isnull=True),
                name="call_awaited",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["message", "index"], name="call_in_order"),
            models.CheckConstraint(
                condition=Q(
                    status__in=["pending", "awaiting_approval", "running"], ended_at__isnull=True
                )
                | (
                    ~Q(status__in=["pending", "awaiting_approval", "running"])
                    & Q(ended_at__isnull=False)
                ),
                name="call_ends_with_time",
            ),
        ]

    @property
    def is_open(self) -> bool:
        return self.ended_at is None

    @property
    def by_caller(self) -> bool:
        return self.tool.startswith(CALLER_PREFIX)

    @property
    def is_pinned(self) -> bool:
        return self.pinned and self.status == self.Status.SUCCEEDED

    @property
    def original_arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = self.asked_arguments if self.edited_by else self.arguments
        return arguments

    @property
    def idempotency_key(self) -> str:
        return str(self.retry_of or self.id)


class Summary(models.Model):
    """Stands in for a frame's messages before ``covers``, once the frame points at it."""

    id = models.UUIDField(primary_key=True, default=new_id)
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="summaries")
    previous = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    covers = models.PositiveIntegerField()
    # Positions of the covered messages that are still sent: the current request, and pinned ones.
    kept = OrderedJSONField(default=list)
    text = CleanTextField()
    # The agent's model when this was written. A summary prepared for another one is not used.
    prepared_for = CleanTextField()
    rewound = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    applied_at = models.DateTimeField(null=True)
