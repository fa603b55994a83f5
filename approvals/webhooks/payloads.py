"""What a receiver is sent.

Admins make webhooks, and sessions are private from admins. So a payload holds what any admin could
read at the moment of sending, unless the operator has allowed more.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, Literal, NotRequired
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from typing_extensions import TypedDict

from agents.events.stored import EventData, read_events
from agents.models import Session
from agents.sharing.models import Share
from agents.sql import SessionGone
from approvals.webhooks.models import Webhook, WebhookDelivery

Content = Literal["full", "withheld", "deleted"]

# By the first word of an event's type: the requests that admins see in any session.
_OVERSEEN = ("approval", "unknown", "top_up")
# And where the API has each kind of request.
_REQUESTS = {
    "approval": "approvals",
    "question": "questions",
    "unknown": "unknowns",
    "top_up": "top-ups",
}
# Fields are let through by name, so that one added to an event stays private until it is named.
_STUB = ("id", "status", "outcome")
_OUTLINE = (
    *_STUB,
    *("session", "turn", "frame", "call", "task", "parent", "continues"),
    *("actor", "author", "requester", "settled_by", "agent", "agent_path", "tool", "model"),
    *("origin", "role", "kind", "depth", "position", "changed", "code", "usage"),
    *("source", "waiting_for", "by_caller", "rewound", "copy_of"),
    *("created_at", "started_at", "ended_at", "expires_at"),
)


class Links(TypedDict):
    """Whole addresses if the site knows its own, and otherwise paths."""

    page: str
    session: NotRequired[str]
    events: NotRequired[str]
    turn: NotRequired[str]
    request: NotRequired[str]
    decision: NotRequired[str]


class Payload(EventData):
    timestamp: str
    """The same as `at`, under the name that Standard Webhooks recommends."""
    team: str
    session: str | None
    content: Content
    """Unless `full`, `data` lacks what people, models and tools wrote."""
    links: Links
    moment: NotRequired[str]
    """Only for a hook."""


def stub_of(event: EventData) -> EventData:
    """What may be stored, and may outlive the session."""
    stub = event.copy()
    stub["data"] = _only(_STUB, event["data"])
    return stub


def build_payload(webhook: Webhook, delivery: WebhookDelivery) -> Payload:
    event: EventData = delivery.event.copy()  # A hook's has its moment too.
    session_id = delivery.session_id
    content: Content = "full"
    if session_id:
        content, event["data"] = _reveal(webhook, session_id, event)
    return Payload(
        **event,  # type: ignore[typeddict-item]
        timestamp=event["at"],
        team=webhook.team.name,
        session=str(session_id) if session_id else None,
        content=content,
        links=_links(session_id, event) if session_id else Links(page=_url(webhook.log_path)),
    )


def _reveal(
    webhook: Webhook, session_id: UUID, stub: EventData
) -> tuple[Content, Mapping[str, Any]]:
    data = read_data(session_id, stub["seq"] or 0)
    if data is None:
        return "deleted", stub["data"]
    if webhook.include_content or _kind_of(stub) in _OVERSEEN or is_open_to_team(session_id):
        return "full", data
    outline = _only(_OUTLINE, data)
    if "error" in data:
        outline["error"] = data["error"] and _only(("code", "retryable"), data["error"])
    return "withheld", outline


def read_data(session_id: UUID, seq: int) -> Mapping[str, Any] | None:
    """A deleted session's rows last until they are shredded."""
    if Session.objects.filter(id=session_id, deleted=False).exists():
        with suppress(SessionGone):
            for event in read_events(session_id, after=seq - 1, limit=1):
                return event["data"]
    return None


def is_open_to_team(session_id: UUID) -> bool:
    return Share.objects.filter(session=session_id, member=None).exists()


def _links(session_id: UUID, event: EventData) -> Links:
    session, kind = _url(f"/api/v1/sessions/{session_id}"), _kind_of(event)
    links = Links(
        page=_url(reverse("session", args=[session_id])),
        session=session,
        events=f"{session}/events?after={event['seq']}",
    )
    if event["turn"]:
        links["turn"] = _url(f"/api/v1/turns/{event['turn']}")
    if kind in _REQUESTS:
        links["page"] = _url(reverse("request", args=[event["data"]["id"]]))
        links["request"] = _url(f"/api/v1/{_REQUESTS[kind]}/{event['data']['id']}")
    if kind in ("approval", "top_up"):
        links["decision"] = f"{links['request']}/decision"
    return links


def _url(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"


def _kind_of(event: EventData) -> str:
    return event["type"].partition(".")[0]


def _only(names: Collection[str], data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name in names}
