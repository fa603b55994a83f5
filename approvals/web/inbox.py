"""One page of the inbox. Pages follow a cursor, so each costs the same however many wait."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from agents.access import find
from approvals.access import visible_requests
from approvals.finding import SETTLED, find_requests
from approvals.models import Request
from approvals.web.cards import Card, cards_of
from signoff.accounts.models import Member
from signoff.ids import parse_id

PAGE_SIZE = 10
FILTERS = ("scope", "q", "kind", "tool", "requester", "voter", "status")

Filters = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Page:
    cards: list[Card]
    next_after: UUID | None


def pending_page(member: Member, filters: Filters, after: str | None, shown: list[str]) -> Page:
    """Oldest first, so that nothing new slides under the pointer of someone about to approve.

    Cards that are ``shown`` stay once they are settled, and say who settled them.
    """
    pending = find_requests(member, {**filters, "status": Request.Status.PENDING})
    if after:
        pending = pending.filter(id__gt=parse_id(after, "request"))
    ids, next_after = _cut(
        list(pending.order_by("id").values_list("id", flat=True)[: PAGE_SIZE + 1])
    )
    kept = [parse_id(request_id, "request") for request_id in shown[-2 * PAGE_SIZE :]]
    listed = visible_requests(member).filter(id__in=[*ids, *kept])
    return Page(cards_of(member, listed.order_by("id")), next_after)


def settled_page(member: Member, filters: Filters, after: str | None) -> Page:
    """The last to be settled comes first."""
    visible, order = visible_requests(member), ("-updated_at", "-id")
    settled = find_requests(member, {"status": SETTLED, **filters}).order_by(*order)
    if after:
        last = find(visible, after, "request")
        settled = settled.filter(
            Q(updated_at__lt=last.updated_at) | Q(updated_at=last.updated_at, id__lt=last.id)
        )
    ids, next_after = _cut(list(settled.values_list("id", flat=True)[: PAGE_SIZE + 1]))
    return Page(cards_of(member, visible.filter(id__in=ids).order_by(*order)), next_after)


def _cut(ids: list[UUID]) -> tuple[list[UUID], UUID | None]:
    return ids[:PAGE_SIZE], ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None
