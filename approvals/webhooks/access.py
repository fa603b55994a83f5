"""Admins and auditors read webhooks and their deliveries."""

from django.db.models import QuerySet

from approvals.webhooks.models import Webhook, WebhookDelivery
from signoff.accounts.models import Member
from signoff.errors import NotFound
from signoff.teamfile.editing import require_reader
from signoff.teamfile.entries import name_in


def access_webhook(member: Member, name: str) -> Webhook:
    require_reader(member)
    named = Webhook.objects.filter(team=member.team_id, name=name_in({"name": name}))
    if webhook := named.first():
        return webhook
    raise NotFound("webhook")


def deliveries_of(member: Member, name: str | None = None) -> QuerySet[WebhookDelivery]:
    require_reader(member)
    if name is not None:
        return WebhookDelivery.objects.filter(webhook_id=access_webhook(member, name).id)
    webhooks = Webhook.objects.filter(team=member.team_id)
    return WebhookDelivery.objects.filter(webhook_id__in=webhooks.values("id"))
