from typing import Annotated, Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import find
from agents.shapes import show_id, show_time
from approvals.notifications import actions
from approvals.notifications.access import deliveries_of
from approvals.notifications.models import Delivery
from approvals.notifications.people import EmailSettings, change_settings, show_settings
from signoff.accounts.scopes import Scope
from signoff.api.hints import among
from signoff.api.operations import Page, operation
from signoff.api.queries import Id, Paging, Username, choice, text
from signoff.api.views import ApiView, each


class DeliveryData(TypedDict):
    id: str
    event: str
    request: str | None
    user: str | None
    channel: str | None
    status: Annotated[str, among(Delivery.Status)]
    attempts: int
    reason: str
    created_at: str
    due_at: str | None
    finished_at: str | None


def show_delivery(delivery: Delivery) -> DeliveryData:
    return DeliveryData(
        id=str(delivery.id),
        event=delivery.event,
        request=show_id(delivery.request_id),
        user=delivery.user.username if delivery.user else None,
        channel=delivery.channel_name or None,
        status=delivery.status,
        attempts=delivery.attempts,
        reason=delivery.reason,
        created_at=delivery.created_at.isoformat(),
        due_at=show_time(delivery.due_at),
        finished_at=show_time(delivery.finished_at),
    )


class SettingsChange(serializers.Serializer[Any]):
    email = serializers.CharField(required=False, allow_blank=True)
    send_email = serializers.BooleanField(required=False)
    include_arguments = serializers.BooleanField(required=False)


class DeliveryFilters(Paging):
    status = choice(Delivery.Status.values)
    user = Username(required=False)
    channel = text("A channel's name.")
    request = Id(required=False)
    lookups = {
        "status": "status",
        "user": "user__username",
        "channel": "channel_name",
        "request": "request_id",
    }


class OwnSettings(ApiView):
    scope = Scope.ALL

    @operation("get_email_settings", EmailSettings)
    def get(self, request: Request) -> Response:
        """Get your email settings."""
        return Response(show_settings(self.member.user))

    @operation(
        "change_email_settings",
        EmailSettings,
        body=SettingsChange,
        errors={400: "invalid_email", 403: "people_only"},
    )
    def patch(self, request: Request) -> Response:
        """Change your email settings."""
        change_settings(self.member.user, **self.parse(SettingsChange))
        return self.get(request)


class EmailTest(ApiView):
    scope = Scope.ALL

    @operation(
        "test_email",
        DeliveryData,
        status=202,
        errors={409: "email_off no_email", 429: "too_many_tests"},
    )
    def post(self, request: Request) -> Response:
        """Send yourself a test email."""
        return Response(show_delivery(actions.send_email_test(self.member)), status=202)


class ChannelTest(ApiView):
    scope = Scope.ALL

    @operation(
        "test_channel", DeliveryData, status=202, errors={403: "admins_only", 429: "too_many_tests"}
    )
    def post(self, request: Request, name: str) -> Response:
        """Send a test to a channel."""
        return Response(show_delivery(actions.send_channel_test(self.member, name)), status=202)


class Deliveries(ApiView):
    @operation(
        "list_notifications", Page[DeliveryData], query=DeliveryFilters, errors={403: "admins_only"}
    )
    def get(self, request: Request) -> Response:
        """List notifications.

        For admins and auditors, newest first.
        """
        return self.page(deliveries_of(self.member), each(show_delivery), newest_first=True)


class OneDelivery(ApiView):
    @operation("get_notification", DeliveryData, errors={403: "admins_only"})
    def get(self, request: Request, id: str) -> Response:
        """Get a notification."""
        return Response(show_delivery(find(deliveries_of(self.member), id, "delivery")))


class SendAgain(ApiView):
    scope = Scope.ALL

    @operation(
        "resend_notification",
        DeliveryData,
        status=202,
        errors={403: "admins_only", 409: "already_pending already_settled", 429: "too_many_tests"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Send a notification again.

        The answer is a new delivery. Not while the first is pending, nor once its request is
        settled.
        """
        return Response(show_delivery(actions.send_again(self.member, id)), status=202)


urlpatterns = [
    path("notifications/email", OwnSettings.as_view()),
    path("notifications/email/test", EmailTest.as_view()),
    path("notifications/channels/<path:name>/test", ChannelTest.as_view()),
    path("notifications/deliveries", Deliveries.as_view()),
    path("notifications/deliveries/<id>", OneDelivery.as_view()),
    path("notifications/deliveries/<id>/resend", SendAgain.as_view()),
]
