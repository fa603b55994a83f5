from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import find
from approvals.webhooks import actions
from approvals.webhooks.access import deliveries_of
from approvals.webhooks.models import WebhookDelivery
from approvals.webhooks.shapes import WebhookDeliveryData, show_deliveries
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Paging
from signoff.api.views import ApiView

_ADMINS = {403: "admins_only"}


class ResentData(TypedDict):
    count: int


class RotatedSecretData(TypedDict):
    secret: str
    old_secret_until: str


class DeliveryFilters(Paging):
    webhook = serializers.CharField(required=False, help_text="A webhook's name.")
    status = serializers.ChoiceField(["pending", "sent", "failed"], required=False)
    session = serializers.UUIDField(required=False, help_text="A session's id.")
    lookups = {"status": "status", "session": "session_id"}


class Deliveries(ApiView):
    @operation(
        "list_webhook_deliveries",
        Page[WebhookDeliveryData],
        query=DeliveryFilters,
        errors=_ADMINS | {404: "not_found"},
    )
    def get(self, request: Request) -> Response:
        """List deliveries to webhooks.

        Newest first. For admins and auditors.
        """
        deliveries = deliveries_of(self.member, self.query.get("webhook"))
        return self.page(deliveries, show_deliveries, newest_first=True)


class OneDelivery(ApiView):
    @operation("get_webhook_delivery", WebhookDeliveryData, errors=_ADMINS)
    def get(self, request: Request, id: str) -> Response:
        """Get a delivery to a webhook."""
        return _answer(find(deliveries_of(self.member), id, "delivery"), 200)


class SendAgain(ApiView):
    scope = Scope.ALL

    @operation(
        "resend_webhook_delivery",
        WebhookDeliveryData,
        status=202,
        errors=_ADMINS | {409: "webhook_off"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Send a delivery again.

        At once, with the same `webhook-id`, and with all its attempts anew.
        """
        return _answer(actions.send_again(self.member, id), 202)


class SendUndelivered(ApiView):
    scope = Scope.ALL

    @operation("resend_webhook", ResentData, status=202, errors=_ADMINS | {409: "webhook_off"})
    def post(self, request: Request, name: str) -> Response:
        """Send all that a webhook has missed.

        Those that failed, and those that wait for another attempt.
        """
        return Response(ResentData(count=actions.send_undelivered(self.member, name)), 202)


class SendTest(ApiView):
    scope = Scope.ALL

    @operation("test_webhook", WebhookDeliveryData, status=202, errors=_ADMINS)
    def post(self, request: Request, name: str) -> Response:
        """Send a test to a webhook.

        A `webhook.test` event, which is tried once. It goes even if the webhook is switched off.
        """
        return _answer(actions.send_test(self.member, name), 202)


class RotateSecret(ApiView):
    scope = Scope.ALL

    @operation(
        "rotate_webhook_secret", RotatedSecretData, errors=_ADMINS | {409: "secret_in_environment"}
    )
    def post(self, request: Request, name: str) -> Response:
        """Give a webhook a new secret.

        It is shown only this once. For 24 hours, requests are signed with the old one too.
        """
        stored = actions.rotate_secret(self.member, name)
        until = stored.row.old_secret_until.isoformat()
        rotated = RotatedSecretData(secret=stored.generated["secret"], old_secret_until=until)
        return Response(rotated, headers={"Cache-Control": "no-store"})


def _answer(delivery: WebhookDelivery, status: int) -> Response:
    return Response(show_deliveries([delivery])[0], status)


urlpatterns = [
    path("webhook-deliveries", Deliveries.as_view()),
    path("webhook-deliveries/<id>", OneDelivery.as_view()),
    path("webhook-deliveries/<id>/resend", SendAgain.as_view()),
    path("webhooks/<path:name>/resend", SendUndelivered.as_view()),
    path("webhooks/<path:name>/test", SendTest.as_view()),
    path("webhooks/<path:name>/rotate", RotateSecret.as_view()),
]
