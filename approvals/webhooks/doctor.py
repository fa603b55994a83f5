"""What ``signoff doctor`` checks of webhooks. It sends nothing."""

from collections.abc import Iterable, Iterator

from approvals.webhooks.actions import undelivered
from approvals.webhooks.config import SHORTEST_KEY_BYTES
from approvals.webhooks.models import Kind, Webhook
from signoff.doctor.findings import Finding, broken, note, ok


def check_webhooks() -> Iterator[Finding]:
    yield from map(examine, of_all_teams(Kind.WEBHOOK))


def of_all_teams(kind: Kind) -> Iterable[Webhook]:
    return Webhook.objects.filter(kind=kind).select_related("team").order_by("team__name", "name")


def examine(webhook: Webhook) -> Finding:
    subject = f"{webhook.kind} {webhook.team.name}/{webhook.name}"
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
