"""What is done to a webhook, other than editing it."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.access import find
from agents.events.stored import EventData
from approvals.notifications.outbox import warn_admins
from approvals.webhooks.access import access_webhook, deliveries_of
from approvals.webhooks.models import TEST, Kind, Webhook, WebhookDelivery, lane_of
from signoff.accounts.models import Member
from signoff.accounts.teams import lock_team, require_admin
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.errors import Conflict
from signoff.ids import new_id
from signoff.outbox.table import enqueue, start_again
from signoff.teamfile import editing
from signoff.teamfile.faults import quoted
from signoff.web.versions import ANY


def _resent(kind: Kind, facts: dict[str, Any]) -> str:
    events = f"{facts['count']} event{'s' * (facts['count'] != 1)}"
    return f"{facts['who']} had {events} sent again to the {kind} {facts[kind]}"


WORDINGS = {
    **{f"{kind}.resent": Wording(partial(_resent, kind)) for kind in Kind},
    "webhook.gone": Wording("The webhook {webhook} answered that it is gone, and was switched off"),
}


@transaction.atomic
def send_test(member: Member, kind: Kind, name: str) -> WebhookDelivery:
    """While one is under way, that is the one returned."""
    _lock_as_admin(member)
    webhook = access_webhook(member, kind, name)
    lane = lane_of(webhook.id, None)
    if waiting := WebhookDelivery.objects.filter(lane=lane, due_at__isnull=False).first():
        return waiting
    at, data = timezone.now().isoformat(), {"webhook": webhook.name}
    event = EventData(seq=None, type=TEST, turn=None, frame=None, at=at, data=data)
    enqueue([delivery := WebhookDelivery(webhook_id=webhook.id, lane=lane, event=event)])
    return delivery


@transaction.atomic
def send_again(member: Member, delivery_id: str) -> WebhookDelivery:
    """Under the same id, so that a receiver which has it already can tell."""
    _lock_as_admin(member)
    delivery = find(deliveries_of(member), delivery_id, "delivery")
    webhook = Webhook.objects.get(id=delivery.webhook_id)
    _start_again(member, webhook, WebhookDelivery.objects.filter(id=delivery.id))
    delivery.refresh_from_db()
    return delivery


@transaction.atomic
def send_undelivered(member: Member, kind: Kind, name: str) -> int:
    """Now send those that failed, and those that wait for another attempt. Returns how many."""
    _lock_as_admin(member)
    webhook = access_webhook(member, kind, name)
    return _start_again(member, webhook, undelivered(webhook))


def undelivered(webhook: Webhook) -> QuerySet[WebhookDelivery]:
    events = WebhookDelivery.objects.filter(webhook_id=webhook.id, session_id__isnull=False)
    return events.exclude(reason="")


@transaction.atomic
def rotate_secret(member: Member, kind: Kind, name: str) -> editing.Stored:
    """The new secret is in the result's ``generated``."""
    _lock_as_admin(member)
    stored = editing.access_entry(member, f"{kind}s", name)
    if variable := stored.row.secret_env:
        detail = f"This {kind}'s secret is in {variable}, which only the operator can change."
        raise Conflict("secret_in_environment", detail)
    return editing.put_entry(member, f"{kind}s", stored.data | {"secret": ""}, ANY)[0]


@transaction.atomic
def switch_off_gone(answered: Webhook) -> None:
    """Unless it has been given another address since."""
    lock_team(answered.team)
    webhook = Webhook.objects.filter(id=answered.id, url=answered.url, enabled=True).first()
    if webhook is None:
        return
    webhook.enabled = False
    webhook.save()
    subject = f"The webhook {quoted(webhook.name)} was switched off"
    text = "Its receiver answered 410 Gone. It gets no events until someone switches it on."
    warn_admins(webhook.team_id, f"webhook-gone:{new_id()}", subject, text, webhook.log_path)
    trail.record(webhook.team_id, "webhook.gone", {"webhook": webhook.name})


def warn_of_failure(webhook: Webhook, text: str) -> None:
    """At most once a day."""
    key = f"webhook-failing:{webhook.id}:{timezone.now().date()}"
    subject = f"The {webhook.kind} {quoted(webhook.name)} is missing events"
    warn_admins(webhook.team_id, key, subject, text, webhook.log_path)


def _start_again(member: Member, webhook: Webhook, deliveries: QuerySet[WebhookDelivery]) -> int:
    if not webhook.enabled:
        raise Conflict("webhook_off", f"This {webhook.kind} is switched off. Switch it on first.")
    if count := start_again(deliveries):
        facts = {webhook.kind: webhook.name, "count": count}
        trail.record(member.team_id, f"{webhook.kind}.resent", facts, actor=member.user)
    return count


def _lock_as_admin(member: Member) -> None:
    require_admin(member)
    lock_team(member.team)
