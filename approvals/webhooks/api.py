from collections.abc import Iterable
from dataclasses import replace

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import find
from approvals.webhooks import actions
from approvals.webhooks.access import access_webhook, deliveries_of
from approvals.webhooks.models import Kind, WebhookDelivery
from approvals.webhooks.shapes import WebhookDeliveryData, show_deliveries
from signoff.accounts.scopes import Scope
from signoff.api.operations import Operation, Page, operation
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
    hook = serializers.CharField(required=False, help_text="A hook's name.")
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
        """List deliveries to webhooks and hooks.

        Newest first. For admins and auditors.
        """
        deliveries = deliveries_of(self.member)
        for kind in Kind:
            if kind in self.query:
                named = access_webhook(self.member, kind, self.query[kind])
                deliveries = deliveries.filter(webhook_id=named.id)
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


class _OfOne(ApiView):
    """Serves both kinds. The first word of the path says which."""

    scope = Scope.ALL

    @classmethod
    def variants(cls, path: str, operation: Operation) -> Iterable[tuple[str, Operation]]:
        kind = path.split("/")[1].removesuffix("s")
        id, summary = (text.format(kind=kind) for text in (operation.id, operation.summary))
        return [(path, replace(operation, id=id, summary=summary))]


class SendUndelivered(_OfOne):
    @operation("resend_{kind}", ResentData, status=202, errors=_ADMINS | {409: "webhook_off"})
    def post(self, request: Request, kind: Kind, name: str) -> Response:
        """Send all that a {kind} has missed.

        Those that failed, and those that wait for another attempt.
        """
        return Response(ResentData(count=actions.send_undelivered(self.member, kind, name)), 202)


class SendTest(_OfOne):
    @operation("test_{kind}", WebhookDeliveryData, status=202, errors=_ADMINS)
    def post(self, request: Request, kind: Kind, name: str) -> Response:
        """Send a test to a {kind}.

        A `webhook.test` event, which is tried once. It goes even if that is switched off.
        """
        return _answer(actions.send_test(self.member, kind, name), 202)


class RotateSecret(_OfOne):
    @operation(
        "rotate_{kind}_secret", RotatedSecretData, errors=_ADMINS | {409: "secret_in_environment"}
    )
    def post(self, request: Request, kind: Kind, name: str) -> Response:
        """Give a {kind} a new secret.

        It is shown only this once. For 24 hours, requests are signed with the old one too.
        """
        stored = actions.rotate_secret(self.member, kind, name)
        until = stored.row.old_secret_until.isoformat()
        rotated = RotatedSecretData(secret=stored.generated["secret"], old_secret_until=until)
        return Response(rotated, headers={"Cache-Control": "no-store"})


def _answer(delivery: WebhookDelivery, status: int) -> Response:
    return Response(show_deliveries([delivery])[0], status)


urlpatterns = [
    path("webhook-deliveries", Deliveries.as_view()),
    path("webhook-deliveries/<id>", OneDelivery.as_view()),
    path("webhook-deliveries/<id>/resend", SendAgain.as_view()),
    *(
        path(f"{kind}s/<path:name>/{word}", view, {"kind": kind})
        for word, view in (
            ("resend", SendUndelivered.as_view()),
            ("test", SendTest.as_view()),
            ("rotate", RotateSecret.as_view()),
        )
        for kind in Kind
    ),
]
