"""The event listener that fills the outbox."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any
from uuid import UUID

from agents.config.tools import matches_any
from agents.kernel.change import Change
from agents.models import EventType
from approvals.webhooks.models import Kind, Webhook, WebhookDelivery, lane_of
from approvals.webhooks.payloads import stub_of
from signoff.db.rows import make
from signoff.outbox.table import Outgoing
from signoff.outbox.wakeups import announce


def queue_deliveries(change: Change) -> None:
    if not change.shown:
        return
    session = change.session
    subscribers = _subscribers_at(session.team_id, change.locked.team_revision)
    for event in change.shown:
        for webhook_id in subscribers.get(event["type"], ()):
            queue_delivery(change, webhook_id, stub_of(event))


def queue_delivery(change: Change, webhook_id: UUID, stub: Mapping[str, Any]) -> None:
    delivery = make(
        WebhookDelivery,
        webhook_id=webhook_id,
        session_id=change.session.id,
        lane=lane_of(webhook_id, change.session.id),
        event=stub,
    )
    queue(change, delivery)


def queue(change: Change, row: Outgoing) -> None:
    """Its outbox is woken once for each change."""
    if not any(type(other) is type(row) for other in change.inserted):
        change.after_commit(partial(announce, type(row)))
    row.due_at = row.created_at = change.now
    change.insert(row)


@lru_cache(maxsize=1024)
def _subscribers_at(team_id: UUID, revision: int) -> Mapping[str, list[UUID]]:
    """By type of event."""
    subscribers = defaultdict(list)
    webhooks = Webhook.objects.filter(team=team_id, kind=Kind.WEBHOOK, enabled=True)
    for webhook_id, patterns in webhooks.values_list("id", "events"):
        for type in EventType.values:
            if any(matches_any(pattern, [type]) for pattern in patterns or ["*"]):
                subscribers[type].append(webhook_id)
    return subscribers
