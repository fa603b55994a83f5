"""What ``signoff doctor`` checks of webhooks. It sends nothing."""

from collections.abc import Iterator

from approvals.webhooks.actions import undelivered
from approvals.webhooks.config import SHORTEST_KEY_BYTES
from approvals.webhooks.models import Webhook
from signoff.doctor.findings import Finding, broken, note, ok


def check_webhooks() -> Iterator[Finding]:
    for webhook in Webhook.objects.select_related("team").order_by("team__name", "name"):
        yield _examine(f"webhook {webhook.team.name}/{webhook.name}", webhook)


def _examine(subject: str, webhook: Webhook) -> Finding:
    if not webhook.enabled:
        return note(subject, "It is switched off.")
    try:
        key, *_ = webhook.keys()
    except ValueError as fault:
        return broken(subject, f"{fault} Every process that runs turns needs the secret.")
    if len(key) < SHORTEST_KEY_BYTES:
        return note(
            subject, f"Its secret could be guessed. Use {SHORTEST_KEY_BYTES} bytes or more."
        )
    if count := undelivered(webhook).count():
        return note(subject, f"{count:,} of its events did not arrive. See {webhook.log_path}.")
    return ok(subject, "It has a secret, and no delivery is failing.")
