"""A trigger's address. It takes no token and no cookie: the signature is the authority."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import find
from agents.automation.models import Automation, Kind
from agents.automation.receiving import deliver, note_refusal
from agents.automation.shapes import TriggerDeliveryData
from agents.automation.signatures import verify
from agents.shapes import show_id
from signoff.api.operations import operation
from signoff.api.views import ApiView
from signoff.errors import Problem, TooLarge


class Deliveries(ApiView):
    takes_token = False

    @operation(
        "deliver_to_trigger",
        TriggerDeliveryData,
        status=(202, 200),
        body=dict[str, Any],
        headers={
            "webhook-id": "Up to 200 visible ASCII characters, and no dot. Each id runs once.",
            "webhook-timestamp": "The Unix time in seconds, at most five minutes off.",
            "webhook-signature": "As the Standard Webhooks specification has it.",
            "X-GitHub-Delivery": "For a trigger that takes GitHub's signature: in place of the id.",
            "X-GitHub-Event": "For such a trigger: the agent is told this.",
            "X-Hub-Signature-256": "For such a trigger: in place of the signature.",
        },
        errors={
            400: "missing_header invalid_header",
            403: "bad_signature stale_timestamp",
            409: "trigger_paused",
            413: "payload_too_large body_too_large",
            429: "too_many_runs",
            503: "no_secret",
        },
    )
    def post(self, request: Request, id: str) -> Response:
        """Start a trigger's run.

        Sign the request with the trigger's secret. The body may be any JSON or text, and the agent
        gets it as untrusted content. 200 means that nothing started: it was delivered before, or
        is GitHub's ping. A refused delivery leaves its id free for another try.
        """
        trigger = find(Automation.objects.filter(kind=Kind.TRIGGER), id, "trigger")
        try:
            body = _body_of(request._request)
            run, is_new = deliver(trigger.id, verify(trigger, request.headers, body), body)
        except Problem as problem:
            note_refusal(trigger, problem)
            raise
        answer = TriggerDeliveryData(
            id=str(run.id),
            duplicate=not is_new,
            session=show_id(run.session_id),
            turn=show_id(run.turn_id),
        )
        return Response(answer, 202 if is_new and run.turn_id else 200)


def _body_of(request: HttpRequest) -> bytes:
    limit = settings.LIMITS.trigger_payload_bytes
    if len(body := request.read(limit + 1)) > limit:
        detail = f"A payload may have up to {limit:,} bytes (SIGNOFF_LIMIT_TRIGGER_PAYLOAD_BYTES)."
        raise TooLarge("payload_too_large", detail)
    return body
