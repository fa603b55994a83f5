"""Admins and auditors read webhooks and their deliveries."""

from django.db.models import QuerySet

from approvals.webhooks.models import Kind, Webhook, WebhookDelivery
from signoff.accounts.models import Member
from signoff.accounts.teams import require_reader
from signoff.errors import NotFound
from signoff.teamfile.entries import name_in


def access_webhook(member: Member, kind: Kind, name: str) -> Webhook:
    require_reader(member)
    named = Webhook.objects.filter(team=member.team_id, kind=kind, name=name_in({"name": name}))
    if webhook := named.first():
        return webhook
    raise NotFound(kind)


def deliveries_of(member: Member) -> QuerySet[WebhookDelivery]:
    require_reader(member)
    webhooks = Webhook.objects.filter(team=member.team_id)
    return WebhookDelivery.objects.filter(webhook_id__in=webhooks.values("id"))
