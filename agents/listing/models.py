from django.db import models

from agents.models import Session
from signoff.accounts.models import Member
from signoff.ids import new_id


class Placement(models.Model):
    """Where one person keeps a session. Without a row, it is neither pinned nor archived."""

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    # Null for a pin. Otherwise the session is archived while its ``last_message_at`` is still
    # this, so that a new message brings it back for everyone without a write.
    archived_up_to = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "session"], name="placed_once")]
