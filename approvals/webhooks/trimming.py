"""Keeps each webhook's queue and log to their size."""

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from approvals.webhooks.actions import warn_of_failure
from approvals.webhooks.models import Webhook, WebhookDelivery
from signoff.db.batches import purge

Status = WebhookDelivery.Status


def trim_deliveries() -> bool:
    """Sent and failed ones are counted apart, so that successes push no failure out of the log."""
    most, more = settings.LIMITS.webhook_deliveries, False
    for webhook in Webhook.objects.only("team_id", "kind", "name"):
        deliveries = WebhookDelivery.objects.filter(webhook_id=webhook.id)
        reason = f"More than {most:,} deliveries were waiting."
        given_up = {"reason": reason, "due_at": None, "finished_at": timezone.now()}
        waiting = deliveries.filter(status=Status.PENDING)
        if _beyond(most, waiting).update(status=Status.FAILED, **given_up):
            warn_of_failure(webhook, f"{reason} The oldest were given up.")
        for status in (Status.SENT, Status.FAILED):
            more |= purge(_beyond(most, deliveries.filter(status=status)))
    return more


def _beyond(most: int, deliveries: QuerySet[WebhookDelivery]) -> QuerySet[WebhookDelivery]:
    first = deliveries.order_by("-id").values_list("id", flat=True)[most : most + 1].first()
    return deliveries.filter(id__lte=first) if first else deliveries.none()
