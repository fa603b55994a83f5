from django.db import models
from django.utils import timezone

from agents.models import Session
from signoff.db.fields import OrderedJSONField
from signoff.ids import new_id


class Exchange(models.Model):
    """One request and its reply. The digests find the session again when a client comes back."""

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="exchanges")
    # The reply covers the events after ``after_seq``, until this turn ends or one has to wait.
    turn_id = models.UUIDField()
    after_seq = models.PositiveIntegerField()
    # The last event that the request itself caused.
    accepted_seq = models.PositiveIntegerField()
    structured = models.BooleanField()
    # Of the whole body, to know it when it is sent again, and of the conversation in it.
    body_digest = models.CharField(max_length=64, db_index=True)
    request_digest = models.CharField(max_length=64)
    # These three are set together, before the reply's end is sent.
    reply = OrderedJSONField(null=True)
    reply_digest = models.CharField(max_length=64, blank=True, db_index=True)
    reply_seq = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def called(self) -> list[str]:
        """The ids of the calls that the reply handed to the client."""
        calls = self.reply["message"].get("tool_calls", ()) if self.reply else ()
        return sorted(call["id"] for call in calls)
