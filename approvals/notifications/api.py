from typing import Any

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
from approvals.notifications.people import change_settings, show_settings
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView, each


class DeliveryData(TypedDict):
    id: str
    event: str
    request: str | None
    user: str | None
    channel: str | None
    status: str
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


class OwnSettings(ApiView):
    scope = Scope.ALL

    def get(self, request: Request) -> Response:
        return Response(show_settings(self.member.user))

    def patch(self, request: Request) -> Response:
        change_settings(self.member.user, **self.parse(SettingsChange))
        return self.get(request)


class EmailTest(ApiView):
    scope = Scope.ALL

    def post(self, request: Request) -> Response:
        return Response(show_delivery(actions.send_email_test(self.member)), status=202)


class ChannelTest(ApiView):
    scope = Scope.ALL

    def post(self, request: Request, name: str) -> Response:
        return Response(show_delivery(actions.send_channel_test(self.member, name)), status=202)


class Deliveries(ApiView):
    def get(self, request: Request) -> Response:
        deliveries = deliveries_of(self.member, request.query_params.get("status", ""))
        return self.page(deliveries, each(show_delivery), newest_first=True)


class OneDelivery(ApiView):
    def get(self, request: Request, id: str) -> Response:
        return Response(show_delivery(find(deliveries_of(self.member), id, "delivery")))


class SendAgain(ApiView):
    scope = Scope.ALL

    def post(self, request: Request, id: str) -> Response:
        return Response(show_delivery(actions.send_again(self.member, id)), status=202)


urlpatterns = [
    path("notifications/email", OwnSettings.as_view()),
    path("notifications/email/test", EmailTest.as_view()),
    path("notifications/channels/<path:name>/test", ChannelTest.as_view()),
    path("notifications/deliveries", Deliveries.as_view()),
    path("notifications/deliveries/<id>", OneDelivery.as_view()),
    path("notifications/deliveries/<id>/resend", SendAgain.as_view()),
]
