"""Deliveries as programs see them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from agents.shapes import show_id, show_time
from approvals.webhooks.models import Webhook, WebhookDelivery


class AttemptData(TypedDict):
    at: str
    duration_ms: int
    http_status: int | None
    reason: str
    """Why it failed. Empty if it succeeded."""


class WebhookDeliveryData(TypedDict):
    id: str
    """Each of its requests carries this as `webhook-id`."""
    webhook: str
    moment: str | None
    """If this is set, `webhook` names a hook."""
    event: str
    session: str | None
    seq: int | None
    status: str
    reason: str
    attempts: list[AttemptData]
    created_at: str
    due_at: str | None
    finished_at: str | None


def show_deliveries(deliveries: Sequence[WebhookDelivery]) -> list[WebhookDeliveryData]:
    webhooks = Webhook.objects.filter(id__in={delivery.webhook_id for delivery in deliveries})
    names = dict(webhooks.values_list("id", "name"))
    return [
        WebhookDeliveryData(
            id=str(delivery.id),
            webhook=names.get(delivery.webhook_id, ""),
            moment=delivery.event.get("moment"),
            event=delivery.type,
            session=show_id(delivery.session_id),
            seq=delivery.event["seq"],
            status=delivery.status,
            reason=delivery.reason,
            attempts=delivery.log,
            created_at=delivery.created_at.isoformat(),
            due_at=show_time(delivery.due_at),
            finished_at=show_time(delivery.finished_at),
        )
        for delivery in deliveries
    ]
