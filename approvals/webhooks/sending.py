"""The service that posts deliveries, by what is true at the moment of sending."""

import time
from http import HTTPStatus

from django.utils import timezone

from approvals.webhooks.actions import switch_off_gone, warn_of_failure
from approvals.webhooks.models import TEST, Kind, Webhook, WebhookDelivery
from approvals.webhooks.payloads import build_payload
from approvals.webhooks.shapes import AttemptData
from signoff.db import threads
from signoff.outbox import table
from signoff.outbox.dispatcher import Dispatcher, Undelivered, Unwanted
from signoff.outbox.posting import Answer, Destination, Unanswered, post_signed
from signoff.text import dump_json

ANSWER_SECONDS = 20
ATTEMPTS_LOGGED = 50
LONGEST_RETRY_AFTER_SECONDS = 24 * 3600


class WebhookSender(Dispatcher[WebhookDelivery]):
    outbox = WebhookDelivery
    # A request that waits costs only its socket. One team's lanes cannot take all of these.
    at_once = 250

    async def send(self, row: WebhookDelivery) -> None:
        webhook, body = await threads.read(_prepare, row)
        at, started = timezone.now(), time.monotonic()
        answer, reason = await _post(webhook, row, body)
        attempt = AttemptData(
            at=at.isoformat(),
            duration_ms=round((time.monotonic() - started) * 1000),
            http_status=answer.status if answer else None,
            reason=reason,
        )
        wait = min(answer.retry_after_seconds or 0, LONGEST_RETRY_AFTER_SECONDS) if answer else 0
        await threads.WRITERS.run(_record, webhook, row, attempt, wait)
        if reason:
            final = row.type == TEST or _is_gone(webhook, attempt)
            raise Undelivered(reason, final=final, wait_seconds=wait)


def _prepare(delivery: WebhookDelivery) -> tuple[Webhook, bytes]:
    webhook = Webhook.objects.filter(id=delivery.webhook_id).select_related("team").first()
    if webhook is None:
        raise Unwanted("The webhook has been removed.")
    if not (webhook.enabled or delivery.type == TEST):
        raise Undelivered(f"The {webhook.kind} is switched off.", final=True)
    return webhook, dump_json(build_payload(webhook, delivery)).encode()


async def _post(
    webhook: Webhook, delivery: WebhookDelivery, body: bytes
) -> tuple[Answer | None, str]:
    """The answer if there was one, and why it counts as a failure if it does."""
    try:
        to = Destination(webhook.url, webhook.keys(), webhook.allow_private)
    except ValueError as fault:
        return None, f"Nothing was sent: {fault}"
    try:
        answer = await post_signed(to, str(delivery.id), body, seconds=ANSWER_SECONDS)
    except Unanswered as why:
        return None, str(why)
    if 200 <= answer.status < 300:
        return answer, ""
    advice = " Redirects are not followed." if 300 <= answer.status < 400 else ""
    return answer, f"The receiver answered with HTTP {answer.status}.{advice}"


def _record(
    webhook: Webhook, delivery: WebhookDelivery, attempt: AttemptData, wait_seconds: float
) -> None:
    deliveries = WebhookDelivery.objects.filter(webhook_id=webhook.id)
    deliveries.filter(id=delivery.id).update(log=[*delivery.log, attempt][-ATTEMPTS_LOGGED:])
    if not attempt["reason"] or delivery.type == TEST:
        return
    if wait_seconds:
        table.put_off(deliveries.filter(session_id__isnull=False), wait_seconds)
    if _is_gone(webhook, attempt):
        switch_off_gone(webhook)
    elif delivery.attempts >= delivery.backoff.attempts:
        warn_of_failure(webhook, f"An event was given up after three days. {attempt['reason']}")


def _is_gone(webhook: Webhook, attempt: AttemptData) -> bool:
    """No answer switches a hook off: the calls that it guards would then run unchecked."""
    return attempt["http_status"] == HTTPStatus.GONE and webhook.kind == Kind.WEBHOOK
