"""Rows that are written once and report what happened."""

from django.db import models
from django.utils import timezone

from agents.models.sessions import Session, Turn
from signoff.db.fields import OrderedJSONField
from signoff.ids import new_id


class EventType(models.TextChoices):
    SESSION_UPDATED = "session.updated"
    SESSION_REWOUND = "session.rewound"
    TURN_QUEUED = "turn.queued"
    TURN_STARTED = "turn.started"
    TURN_WAITING = "turn.waiting"
    TURN_RESUMED = "turn.resumed"
    TURN_ENDED = "turn.ended"
    MESSAGE_QUEUED = "message.queued"
    MESSAGE_WITHDRAWN = "message.withdrawn"
    MESSAGE_ADDED = "message.added"
    FRAME_STARTED = "frame.started"
    FRAME_HELD = "frame.held"
    FRAME_RESUMED = "frame.resumed"
    FRAME_ENDED = "frame.ended"
    CALL_REQUESTED = "call.requested"
    CALL_STARTED = "call.started"
    CALL_HANDED_OVER = "call.handed_over"
    CALL_RETRYING = "call.retrying"
    CALL_ENDED = "call.ended"
    APPROVAL_REQUESTED = "approval.requested"
    APPROVAL_VOTED = "approval.voted"
    APPROVAL_EDITED = "approval.edited"
    APPROVAL_REMINDED = "approval.reminded"
    APPROVAL_ESCALATED = "approval.escalated"
    APPROVAL_RESOLVED = "approval.resolved"
    QUESTION_ASKED = "question.asked"
    QUESTION_ANSWERED = "question.answered"
    QUESTION_CLOSED = "question.closed"
    UNKNOWN_REPORTED = "unknown.reported"
    UNKNOWN_ACKNOWLEDGED = "unknown.acknowledged"
    TOP_UP_REQUESTED = "top_up.requested"
    TOP_UP_RESOLVED = "top_up.resolved"
    TASK_STARTED = "task.started"
    TASK_ENDED = "task.ended"
    TODOS_UPDATED = "todos.updated"
    SCRATCHPAD_UPDATED = "scratchpad.updated"
    PLAN_UPDATED = "plan.updated"
    GOAL_SET = "goal.set"
    GOAL_CONTINUED = "goal.continued"
    GOAL_SPENT = "goal.spent"
    GOAL_CHECKED = "goal.checked"
    GOAL_PAUSED = "goal.paused"
    GOAL_RESUMED = "goal.resumed"
    GOAL_ACHIEVED = "goal.achieved"
    GOAL_CLEARED = "goal.cleared"
    COMPACTION_STARTED = "compaction.started"
    COMPACTION_ENDED = "compaction.ended"
    MODEL_RETRYING = "model.retrying"
    NOTICE = "notice"


class Event(models.Model):
    pk = models.CompositePrimaryKey("session", "seq")
    session = models.ForeignKey(Session, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=32, choices=EventType)
    turn_id = models.UUIDField(null=True)
    frame_id = models.UUIDField(null=True)
    at = models.DateTimeField()
    # An event about a message or a call points at that row instead of storing its text again.
    subject_id = models.UUIDField(null=True)
    data = OrderedJSONField(null=True)


class ModelCall(models.Model):
    """One request to a model, failed ones too. One that was answered has its message's id."""

    class Purpose(models.TextChoices):
        ROUND = "round"
        SUMMARY = "summary"
        TOOL = "tool"
        DESCRIPTION = "description"
        TITLE = "title"

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="model_calls")
    # Null for a title, a compaction between turns, and whatever ended after its turn.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="model_calls")
    frame_id = models.UUIDField()
    purpose = models.CharField(max_length=16, choices=Purpose, default=Purpose.ROUND)
    model = models.CharField(max_length=64)
    # Null wherever the provider gave no figure or the price is not known.
    input_tokens = models.PositiveBigIntegerField(null=True)
    output_tokens = models.PositiveBigIntegerField(null=True)
    cached_tokens = models.PositiveBigIntegerField(null=True)
    # By the provider's own web search.
    searches = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True)
    first_token_ms = models.PositiveIntegerField(null=True)
    duration_ms = models.PositiveIntegerField(null=True)
    error = models.CharField(max_length=32, blank=True)
    # False for a request that was turned away before the model wrote anything.
    billable = models.BooleanField(default=True)
    estimated_tokens = models.PositiveIntegerField(default=0)
    # See ``agents.context.cache``: what the prompt's start was made of, and why the cache missed.
    shape = models.CharField(max_length=64, blank=True)
    cache_miss = models.CharField(max_length=16, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def counted_tokens(self) -> int:
        """Where the provider gave no figures, our estimate of the prompt stands in."""
        prompt = self.estimated_tokens if self.input_tokens is None else self.input_tokens
        return prompt + (self.output_tokens or 0)
