import os

from django.db import models
from django.utils import timezone

from signoff.accounts.models import Team, TeamSetting, User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.outbox.table import Outgoing
from signoff.secrets import EncryptedTextField

MAIL_LANE = "mail"


class Occasion(models.TextChoices):
    """What a notice is sent for. The first seven are types of event."""

    REQUESTED = "approval.requested", "Approval needed"
    EDITED = "approval.edited", "Approval edited"
    REMINDED = "approval.reminded", "Reminder"
    ESCALATED = "approval.escalated", "Approval escalated"
    QUESTION = "question.asked", "Question"
    UNKNOWN = "unknown.reported", "Unknown outcome"
    TOP_UP = "top_up.requested", "Top-up needed"
    WARNING = "warning", "Warning"
    TEST = "test", "Test"
    RUN_ENDED = "run.ended", "Result of a run"
    AUTOMATION = "automation", "Schedule or trigger"
    GOAL_PAUSED = "goal.paused", "Goal paused"
    GOAL_ACHIEVED = "goal.achieved", "Goal achieved"


# These go to a channel only when it is named for them, and pass its filters. A goal names none.
ADDRESSED = frozenset(
    {Occasion.TEST, Occasion.RUN_ENDED, Occasion.AUTOMATION}
    | {Occasion.GOAL_PAUSED, Occasion.GOAL_ACHIEVED}
)
REQUEST_EVENTS = frozenset(Occasion.values) - ADDRESSED - {Occasion.WARNING}


class Channel(TeamSetting):
    """A chat room or another receiver that Apprise can reach."""

    name = models.CharField(max_length=64)
    url = EncryptedTextField(blank=True)
    url_env = models.CharField(max_length=128, blank=True)
    # The operator gave the URL, so it may name any service and any address.
    trusted = models.BooleanField(default=False)
    # Each is a filter, and lets everything pass while it is empty.
    groups = OrderedJSONField(default=list)
    events = OrderedJSONField(default=list)
    include_arguments = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="channel_name_unique")]

    def read_url(self) -> str:
        """Empty if it has none, or its variable is not set in this process."""
        return os.environ.get(self.url_env, "").strip() if self.url_env else self.url


class Preference(models.Model):
    """How a user wants mail, in all their teams. Without a row, the defaults hold."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    send_email = models.BooleanField(default=True)
    include_arguments = models.BooleanField(default=False)


class Delivery(Outgoing):
    """One notice for one person or channel. One about a request is worded when it is sent."""

    team = models.ForeignKey(Team, models.CASCADE, db_index=False)
    event = models.CharField(max_length=32, choices=Occasion)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    # Not foreign keys: removing a channel must neither fail a turn's commit nor empty the log.
    channel_id = models.UUIDField(null=True)
    channel_name = models.CharField(max_length=64, blank=True)
    request_id = models.UUIDField(null=True)
    turn_id = models.UUIDField(null=True)
    subject = CleanTextField(blank=True)
    text = CleanTextField(blank=True)
    path = CleanTextField(blank=True)

    class Meta(Outgoing.Meta):
        indexes = [*Outgoing.Meta.indexes, models.Index(fields=["team", "id"], name="delivery_log")]


class Announcement(models.Model):
    """Something that is told only once has been told."""

    digest = models.CharField(max_length=64, primary_key=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
