"""Requests on pages whose views know nothing of them."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django import template

from agents.models import Session
from approvals.access import pending_count, requests_of
from approvals.models import Request
from approvals.web.cards import Card, cards_of
from signoff.accounts.models import Member

register = template.Library()


@dataclass(frozen=True, slots=True)
class Waiting:
    first: Card
    others: int


@register.simple_tag
def count_pending(member: Member | None) -> int:
    return pending_count(member) if member else 0


@register.simple_tag
def load_cards(member: Member, ids: Collection[UUID]) -> dict[UUID, Card]:
    cards = cards_of(member, requests_of(member).filter(id__in=ids))
    return {card.request.id: card for card in cards}


@register.filter
def card_for(cards: dict[UUID, Card], request_id: UUID) -> Card | None:
    return cards.get(request_id)


@register.simple_tag
def waiting_in(member: Member, session: Session) -> Waiting | None:
    """The requests that hold up the session. An unknown outcome holds up nothing."""
    pending = session.requests.filter(status=Request.Status.PENDING)
    ids = list(
        pending.exclude(kind=Request.Kind.UNKNOWN).order_by("id").values_list("id", flat=True)
    )
    cards = cards_of(member, requests_of(member).filter(id__in=ids[:1]))
    return Waiting(cards[0], len(ids) - 1) if cards else None
