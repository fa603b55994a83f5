from django.db import models

from agents.models import Session
from signoff.accounts.models import User

KEY_CHARACTERS = 200


class Sending(models.Model):
    """Stored with its message, and kept as long as its session."""

    id = models.BigAutoField(primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=KEY_CHARACTERS)
    # Of what was sent, and where to.
    digest = models.CharField(max_length=64)
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    message_id = models.UUIDField()
    turn_id = models.UUIDField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="sending_key_unique")]
