import os
from uuid import UUID

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from signoff.accounts.models import TeamSetting
from signoff.db.fields import OrderedJSONField
from signoff.network.signatures import keys_of
from signoff.outbox.table import Backoff, Outgoing
from signoff.secrets import EncryptedTextField

TEST = "webhook.test"


class Kind(models.TextChoices):
    WEBHOOK = "webhook"
    HOOK = "hook"  # An entry of ``approvals.hooks``. It is signed for, sent to and logged alike.


class Webhook(TeamSetting):
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.WEBHOOK)
    name = models.CharField(max_length=64)
    url = models.TextField()
    allow_private = models.BooleanField(default=False)
    # Names and globs. With none, every event.
    events = OrderedJSONField(default=list)
    # What a hook has instead.
    moments = OrderedJSONField(default=list)
    tools = OrderedJSONField(default=list)
    timeout_seconds = models.PositiveSmallIntegerField(null=True)
    enabled = models.BooleanField(default=True)
    include_content = models.BooleanField(default=False)
    secret = EncryptedTextField(blank=True)
    secret_env = models.CharField(max_length=128, blank=True)
    # The secret that was replaced signs too, while the receiver is being changed.
    old_secret = EncryptedTextField(blank=True)
    old_secret_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "kind", "name"], name="webhook_name_unique")
        ]

    @property
    def section(self) -> str:
        return f"{self.kind}s"

    @property
    def log_path(self) -> str:
        return f"{reverse(f'{self.kind}_deliveries')}?{urlencode({'name': self.name})}"

    @property
    def old_secret_signs(self) -> bool:
        return self.old_secret_until is not None and self.old_secret_until > timezone.now()

    def latest_outcome(self) -> "WebhookDelivery | None":
        """The newest delivery that has been tried."""
        deliveries = WebhookDelivery.objects.filter(webhook_id=self.id)
        return deliveries.exclude(status=Outgoing.Status.PENDING, reason="").order_by("id").last()

    def keys(self) -> list[bytes]:
        """A ``ValueError`` says what the operator has to mend."""
        secret = os.environ.get(self.secret_env, "").strip() if self.secret_env else self.secret
        if not secret:
            raise ValueError(f"{self.secret_env} is not set.")
        try:
            keys = keys_of(secret)
        except ValueError as error:
            raise ValueError(f"{self.secret_env} cannot be used. {error}") from None
        return keys + keys_of(self.old_secret) if self.old_secret_signs else keys


class WebhookDelivery(Outgoing):
    """One event for one webhook. It holds nothing that anyone wrote: that is read when it is sent.

    Neither the webhook nor the session is a foreign key. Removing the one must not fail a turn's
    commit, and a receiver should still hear how the work ended when the other is deleted.
    """

    # These waits add up to about three days.
    backoff = Backoff(attempts=24, first_seconds=5, longest_seconds=6 * 3600)

    webhook_id = models.UUIDField()
    # Null for a test.
    session_id = models.UUIDField(null=True)
    # The event, with only its subject's id and state as ``data``. For a hook, also its ``moment``.
    event = OrderedJSONField()
    # The latest attempts, oldest first.
    log = OrderedJSONField(default=list)

    class Meta(Outgoing.Meta):
        indexes = [
            *Outgoing.Meta.indexes,
            models.Index(fields=["webhook_id", "id"], name="webhookdelivery_log"),
        ]

    @property
    def type(self) -> str:
        return str(self.event["type"])


# A session keeps to one, so its events go out in order while other sessions' go beside them.
_LANES = 4


def lane_of(webhook_id: UUID, session_id: UUID | None) -> str:
    return f"{webhook_id.hex}:{session_id.int % _LANES if session_id else 'test'}"
