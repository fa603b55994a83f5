"""The outboxes of a site that was restored from a backup."""

from datetime import datetime

from django.apps import apps
from django.utils import timezone

from signoff.outbox.table import Outgoing

REASON = "The site was restored from a backup. This may have been sent before, so it was held back."


def fail_unsent(backup_at: datetime) -> str:
    """Failed, and not dropped, since an admin can send a failed delivery again."""
    ended = {"status": Outgoing.Status.FAILED, "due_at": None, "finished_at": timezone.now()}
    count = sum(
        table._default_manager.filter(due_at__isnull=False).update(**ended, reason=REASON)
        for table in apps.get_models()
        if issubclass(table, Outgoing)
    )
    return f"Notices and deliveries marked as failed, and not sent: {count:,}." if count else ""
