from django.db import models

from agents.models import Session
from signoff.accounts.models import User
from signoff.idempotency.keys import KEY_CHARACTERS


class Sending(models.Model):
    """Stored with its message, so that even a crash leaves no doubt whether that arrived.

    The key comes from the chat's form, or is the id of a request's ``idempotency.Attempt``.
    """

    id = models.BigAutoField(primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=KEY_CHARACTERS)
    # Of what was sent, and where to.
    digest = models.CharField(max_length=64)
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    # A command that stores no message has an id all the same, which says when it was sent.
    message_id = models.UUIDField()
    turn_id = models.UUIDField(null=True)
    # What else its sender was told. ``agents.commands.submitting`` has the keys.
    answer = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="sending_key_unique")]
