"""The event listener that fills the outbox."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, partial
from uuid import UUID

from agents.config.tools import matches_any
from agents.kernel.change import Change
from agents.models import EventType
from approvals.webhooks.models import Webhook, WebhookDelivery, lane_of
from approvals.webhooks.payloads import stub_of
from signoff.outgoing.wakeups import announce
from signoff.rows import make


def queue_deliveries(change: Change) -> None:
    if not change.shown:
        return
    session = change.session
    subscribers = _subscribers_at(session.team_id, change.locked.team_revision)
    deliveries = [
        make(
            WebhookDelivery,
            webhook_id=webhook_id,
            session_id=session.id,
            lane=lane_of(webhook_id, session.id),
            event=stub_of(event),
            due_at=change.now,
            created_at=change.now,
        )
        for event in change.shown
        for webhook_id in subscribers.get(event["type"], ())
    ]
    if deliveries:
        change.insert(*deliveries)
        change.after_commit(partial(announce, WebhookDelivery))


@lru_cache(maxsize=1024)
def _subscribers_at(team_id: UUID, revision: int) -> Mapping[str, list[UUID]]:
    """By type of event."""
    subscribers = defaultdict(list)
    webhooks = Webhook.objects.filter(team=team_id, enabled=True)
    for webhook_id, patterns in webhooks.values_list("id", "events"):
        for type in EventType.values:
            if any(matches_any(pattern, [type]) for pattern in patterns or ["*"]):
                subscribers[type].append(webhook_id)
    return subscribers
