"""The ``webhooks`` section of the team file."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Annotated, Any, ClassVar, TypeVar

from django.conf import settings
from django.utils import timezone
from pydantic import AfterValidator, Field, field_validator

from agents.config.tools import is_glob, matches_any
from agents.models import EventType
from approvals.webhooks.models import Kind, Webhook
from signoff.accounts.models import Team
from signoff.network.signatures import keys_of, new_secret
from signoff.teamfile.destinations import PRIVATE_HINT, PRIVATE_TITLE, VARIABLE_HINT, Destinations
from signoff.teamfile.faults import Fault, Faulty, quoted
from signoff.teamfile.layout import Layout, Look, Part
from signoff.teamfile.scope import Scope
from signoff.teamfile.specs import Entry, Secret
from signoff.teamfile.values import ONE_OR_MANY, Address, Name, Variable

OLD_SECRET_SIGNS = timedelta(hours=24)
SHORTEST_KEY_BYTES = 16
RECEIVER_LOOKS = {
    "name": Look(half=True),
    "url": Look(empty="https://"),
    "allow_private": Look(empty="Automatic", half=True, for_operator=True),
    "secret_env": Look(code=True, half=True, for_operator=True),
    "include_content": Look(for_operator=True),
}
_USUAL_EVENTS = [
    *("turn.started", "turn.waiting", "turn.ended"),
    *("approval.requested", "approval.edited", "approval.resolved"),
    *("question.asked", "unknown.reported", "top_up.requested"),
]


def _names_events(pattern: str) -> str:
    if matches_any(pattern, EventType.values):
        return pattern
    if pattern.endswith(".delta"):
        raise Faulty("Deltas are not stored, so only sockets and streams get them.")
    if is_glob(pattern):
        families = {f"{name.partition('.')[0]}.*" for name in EventType.values if "." in name}
        raise Faulty(f"No event matches {quoted(pattern)}.", pattern, families)
    raise Faulty(f"There is no event {quoted(pattern)}.", pattern, EventType.values)


class ReceiverEntry(Entry):
    """What webhooks and hooks have in common."""

    url: Address = Field(title="Address", description="Each event is posted here as JSON.")
    allow_private: bool | None = Field(None, title=PRIVATE_TITLE, description=PRIVATE_HINT)
    secret: Secret = Field(
        None,
        description="Without one, Signoff makes one and shows it once. A secret that is replaced "
        "goes on signing for 24 hours.",
    )
    secret_env: Variable = Field("", title="Variable with the secret", description=VARIABLE_HINT)
    include_content: bool = Field(
        False,
        title="Include what private sessions hold",
        description="Messages, answers and results. Otherwise it gets only what an admin can read.",
    )
    enabled: bool = Field(
        True, title="Switched on", description="What happens while it is off is never sent."
    )

    @field_validator("secret")
    @classmethod
    def _fit_to_sign(cls, secret: str | None) -> str | None:
        if secret and len(keys_of(secret)[0]) < SHORTEST_KEY_BYTES:
            raise ValueError(
                f"This could be guessed. Give {SHORTEST_KEY_BYTES} bytes or more, "
                "or leave it out and Signoff makes one."
            )
        return secret


ReceiverT = TypeVar("ReceiverT", bound=ReceiverEntry)


class Receivers(Destinations[ReceiverT, Webhook]):
    kind: ClassVar[Kind]
    table = Webhook
    address = "url"
    secret = "secret"

    def rows(self, team: Team) -> Iterable[Webhook]:
        return Webhook.objects.filter(team=team, kind=self.kind).order_by("id")

    def check(self, entry: ReceiverT, row: Webhook, scope: Scope) -> Iterator[Fault]:
        yield from super().check(entry, row, scope)
        trusted = scope.as_operator or self._kept("include_content", entry, row)
        if entry.include_content and not trusted:
            reason = "Only the operator may send what private sessions hold to an address."
            yield Fault(("include_content",), reason)
        if row._state.adding and len(scope[self.key].names) > settings.LIMITS.webhooks:
            yield Fault(("name",), f"A team can have {settings.LIMITS.webhooks} {self.key}.")

    def fill(self, entry: ReceiverT, row: Webhook, scope: Scope) -> None:
        before = row.secret
        super().fill(entry, row, scope)
        row.kind = self.kind
        if entry.secret is None and not entry.secret_env:
            row.secret = before  # It is never sent, so it may follow a receiver that moves.
        if before and before != row.secret:
            row.old_secret, row.old_secret_until = before, timezone.now() + OLD_SECRET_SIGNS

    def export(self, row: Webhook) -> dict[str, Any]:
        """What it is sent stands before how."""
        entry, last = super().export(row), ("secret_env", "include_content", "enabled")
        return dict(sorted(entry.items(), key=lambda item: item[0] in last))

    def generate(self, row: Webhook) -> dict[str, str]:
        if row.secret or row.secret_env:
            return {}
        row.secret = new_secret()
        return {"secret": row.secret}


class WebhookEntry(ReceiverEntry):
    events: Annotated[list[Annotated[Name, AfterValidator(_names_events)]], ONE_OR_MANY] = Field(
        [], description="Names, or globs such as call.*. With none, every event."
    )


class Webhooks(Receivers[WebhookEntry]):
    key = "webhooks"
    noun = "webhook"
    kind = Kind.WEBHOOK
    spec = WebhookEntry
    layout = Layout(
        blurb="Other systems that hear of turns and approvals. Each request is signed, and is "
        "tried again for three days.",
        icon="signal",
        heading="Automation",
        order=10,
        empty="Add an address, and your own system can act when a turn ends or an approval waits.",
        removal="What has not been sent yet is dropped, and its secret and its log are gone.",
        parts=(
            Part("Receiver", ("name", "url", "allow_private", "enabled")),
            Part("What it gets", ("events", "include_content")),
            Part("Signature", ("secret", "secret_env")),
        ),
        looks={
            **RECEIVER_LOOKS,
            "events": Look(
                empty="Others, one on each line", labels={name: name for name in _USUAL_EVENTS}
            ),
        },
    )
