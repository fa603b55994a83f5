"""Requests and deliveries in the operator's admin, without arguments, answers or texts."""

from django.contrib import admin

from approvals.models import Request
from approvals.notifications.models import Delivery
from signoff.admin.site import Diagnosis, site


@admin.register(Request, site=site)
class Requests(Diagnosis):
    columns = (
        *("kind", "status", "created_at", "expires_at"),
        *("team__name", "requester__username", "call__tool"),
    )
    list_display = ("id", "team", "requester", "kind", "tool", "status", "created_at", "expires_at")
    list_filter = ("status", "kind")
    search_fields = ("=id", "=turn__id", "=requester__username", "=team__name")
    search_help_text = "An id, user or team"

    def tool(self, request: Request) -> str | None:
        return request.call.tool if request.call else None


@admin.register(Delivery, site=site)
class Deliveries(Diagnosis):
    columns = (
        *("event", "channel_name", "status", "attempts", "reason", "created_at", "due_at"),
        *("team__name", "user__username"),
    )
    list_display = ("created_at", "team", "event", "to", "status", "attempts", "reason", "due_at")
    list_filter = ("status", "event")
    search_fields = ("=user__username", "=channel_name", "=team__name")
    search_help_text = "A user, channel or team"

    def to(self, delivery: Delivery) -> str:
        return delivery.user.username if delivery.user else delivery.channel_name
