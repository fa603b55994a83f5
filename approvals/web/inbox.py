"""One page of the inbox. Pages follow a cursor, so each costs the same however many wait."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Q
from django.http import QueryDict

from agents.access import find
from approvals.inbox.access import visible_requests
from approvals.inbox.search import SETTLED, find_requests
from approvals.models import Request
from approvals.web.cards import Card, rows_of
from signoff.accounts.models import Member
from signoff.ids import parse_id

PAGE_SIZE = 25
FILTERS = ("scope", "q", "kind", "tool", "requester", "voter", "status")

Filters = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Page:
    rows: list[Card]
    next_after: UUID | None


def view_of(query: QueryDict) -> str:
    """The filters and the page as the end of an address, for a link that leads back to them."""
    kept = {name: query[name] for name in (*FILTERS, "after") if query.get(name)}
    return f"?{urlencode(kept)}" if kept else ""


def pending_page(member: Member, filters: Filters, after: str | None, opened: UUID | None) -> Page:
    """Oldest first, so that what is new pushes nothing aside.

    The one that is ``opened`` is always listed: once settled, it stays until the reader moves on.
    """
    pending = find_requests(member, {**filters, "status": Request.Status.PENDING})
    if after:
        pending = pending.filter(id__gt=parse_id(after, "request"))
    ids, next_after = _cut(
        list(pending.order_by("id").values_list("id", flat=True)[: PAGE_SIZE + 1])
    )
    listed = visible_requests(member).filter(id__in=[*ids, opened] if opened else ids)
    return Page(rows_of(member, listed.order_by("id")), next_after)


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
    return Page(rows_of(member, visible.filter(id__in=ids).order_by(*order)), next_after)


def _cut(ids: list[UUID]) -> tuple[list[UUID], UUID | None]:
    return ids[:PAGE_SIZE], ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None
