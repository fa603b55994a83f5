"""An HTTP hook is a row of ``approvals.webhooks``, and so are its deliveries."""

from django.db import models

from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.outbox.table import Backoff, Outgoing


class HookRun(Outgoing):
    """One event for one Python hook. Like a webhook's delivery, it holds nothing anyone wrote."""

    # These waits add up to about 40 minutes.
    backoff = Backoff(attempts=10, first_seconds=5, longest_seconds=1800)

    hook = models.TextField()
    team_id = models.UUIDField()
    session_id = models.UUIDField()
    event = OrderedJSONField()


class HookFailure(models.Model):
    """The last time that a hook failed to check a call."""

    # The digest of its key.
    hook = models.CharField(primary_key=True, max_length=64)
    reason = CleanTextField()
    at = models.DateTimeField()
