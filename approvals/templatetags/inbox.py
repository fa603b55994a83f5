"""Requests on pages whose views know nothing of them."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django import template

from agents.models import Call, Session
from agents.tools.question_forms import fields_of
from approvals.audit.wordings import via_in_words
from approvals.gate.explaining import Explanation, explain
from approvals.inbox.access import readable_requests, requests_of
from approvals.models import Request
from approvals.web.cards import Card, cards_of
from signoff.accounts.models import Member

register = template.Library()
register.filter(via_in_words)

# Beyond this the badge reads "99+", so that no page pays for counting thousands.
MOST_COUNTED = 99
_FINDINGS: dict[str, str] = {
    Request.Finding.TOOK_EFFECT: "It took effect",
    Request.Finding.NO_EFFECT: "It had no effect",
    Request.Finding.UNCLEAR: "It is still unclear",
}


@dataclass(frozen=True, slots=True)
class Waiting:
    first: Card
    others: int


@register.simple_tag
def count_pending(member: Member | None) -> str:
    """Empty for none."""
    if member is None:
        return ""
    pending = requests_of(member).filter(status=Request.Status.PENDING)
    count = pending[: MOST_COUNTED + 1].count()
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


@register.simple_tag
def explain_call(call: Call) -> Explanation:
    """The rules that matched come first."""
    explanation = explain(call)
    explanation["findings"] = sorted(explanation["findings"], key=lambda f: not f["matched"])
    return explanation


@register.simple_tag
def possible_findings() -> dict[str, str]:
    return _FINDINGS


@register.filter
def as_time(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def finding_in_words(finding: str) -> str:
    return _FINDINGS[finding]


@register.simple_tag
def load_cards(member: Member, ids: Collection[UUID]) -> dict[UUID, Card]:
    cards = cards_of(member, readable_requests(member).filter(id__in=ids))
    return {card.request.id: card for card in cards}


@register.filter
def card_for(cards: dict[UUID, Card], request_id: UUID) -> Card | None:
    return cards.get(request_id)


@register.simple_tag
def waiting_in(member: Member, session: Session) -> Waiting | None:
    """An unknown outcome holds up nothing, and a frame that waits for a top-up says so itself."""
    kinds = (Request.Kind.APPROVAL, Request.Kind.QUESTION)
    pending = session.requests.filter(status=Request.Status.PENDING, kind__in=kinds)
    ids = list(pending.order_by("id").values_list("id", flat=True))
    cards = cards_of(member, readable_requests(member).filter(id__in=ids[:1]))
    return Waiting(cards[0], len(ids) - 1) if cards else None


register.filter("form_fields", fields_of)


@register.filter
def form_answers(question: Request) -> list[tuple[str, str]]:
    """The fields that were filled in, and their values, as the form labelled both."""
    values, fields = json.loads(question.response), fields_of(question.form or {})
    return [(f.label, f.in_words(values[f.name])) for f in fields if f.name in values]
