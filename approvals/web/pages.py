"""What a browser reads: the inbox, a review of ticked approvals, the edit form, and the grants."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from approvals.grants.access import grants_of, in_force
from approvals.grants.shapes import show_grant
from approvals.inbox.access import readable_requests
from approvals.models import Request
from approvals.web.argument_form import ArgumentForm
from approvals.web.cards import Card, cards_of
from approvals.web.choosing import review_chosen
from approvals.web.inbox import FILTERS, Page, pending_page, settled_page, view_of
from approvals.web.linked import in_its_team
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid, NotFound
from signoff.ids import parse_id

GRANTS_PER_PAGE = 50
_KINDS = {
    Request.Kind.APPROVAL: "Approvals",
    Request.Kind.QUESTION: "Questions",
    Request.Kind.UNKNOWN: "Unknown outcomes",
    Request.Kind.TOP_UP: "Top-ups",
}
_OUTCOMES = [status for status in Request.Status if status != Request.Status.PENDING]


@never_cache
@require_safe
@member_required
def inbox(request: HttpRequest, member: Member, settled: bool = False) -> HttpResponse:
    """``?open=ID`` says which request stands beside the list. Without it, the first does."""
    chosen = request.GET.get("open")
    opened = parse_id(chosen, "request") if chosen else None
    context = _listing(request, member, settled, opened)
    if not opened and (rows := context["page"].rows):
        opened = next((row for row in rows if row.may_settle), rows[0]).request.id
    card = _find_card(member, opened) if opened else None
    return _show(request, context | {"opened": opened, "is_chosen": bool(chosen)}, card)


@never_cache
@require_safe
@member_required
@in_its_team
def one_request(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    """The address that notices and other pages link to."""
    card = _card(member, request_id)
    context = _listing(request, member, False, card.request.id)
    return _show(request, context | {"opened": card.request.id, "is_chosen": True}, card)


@never_cache
@require_safe
@member_required
def review(request: HttpRequest, member: Member) -> HttpResponse:
    template = "inbox/_review.html" if getattr(request, "htmx", False) else "inbox/review.html"
    ticked = request.GET.getlist("ticked")
    return render(request, template, {"review": review_chosen(member, ticked)})


@never_cache
@require_safe
@member_required
def argument_form(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    card = _card(member, request_id)
    if not card.may_be_edited:
        return redirect("request", request_id=card.request.id)
    context = {"asked": card.request, "form": ArgumentForm(card.request.arguments)}
    return render(request, "inbox/edit.html", context | {"view": view_of(request.GET)})


@never_cache
@require_safe
@member_required
def grants(request: HttpRequest, member: Member) -> HttpResponse:
    found = in_force(grants_of(member)).order_by("-id")
    if after := request.GET.get("after"):
        found = found.filter(id__lt=parse_id(after, "grant"))
    rows = list(found[: GRANTS_PER_PAGE + 1])
    context = {
        "grants": [(grant, show_grant(grant)) for grant in rows[:GRANTS_PER_PAGE]],
        "after": after,
        "next_after": rows[-2].id if len(rows) > GRANTS_PER_PAGE else None,
    }
    return render(request, "inbox/grants.html", context)


def _listing(
    request: HttpRequest, member: Member, settled: bool, opened: UUID | None
) -> dict[str, Any]:
    filters = {name: text for name in FILTERS if (text := request.GET.get(name, "").strip())}
    after = request.GET.get("after")
    context: dict[str, Any] = {
        "settled": settled,
        "list_path": reverse("inbox_settled" if settled else "inbox"),
        "view": view_of(request.GET),
        "after": after,
        "filters": filters,
        "is_narrowed": bool(filters.keys() - {"scope"}),
        "of_team": member.oversees and filters.get("scope") == "team",
        "kinds": _KINDS,
        "outcomes": _OUTCOMES,
    }
    try:
        context["page"] = (
            settled_page(member, filters, after)
            if settled
            else pending_page(member, filters, after, opened)
        )
    except Invalid as problem:
        context |= {"page": Page([], None), "fault": problem.detail.removeprefix("q: ")}
    return context


def _show(request: HttpRequest, context: dict[str, Any], card: Card | None) -> HttpResponse:
    template = "inbox/_changes.html" if getattr(request, "htmx", False) else "inbox/inbox.html"
    return render(request, template, context | {"card": card})


def _card(member: Member, request_id: str) -> Card:
    if not (card := _find_card(member, parse_id(request_id, "request"))):
        raise NotFound("request")
    return card


def _find_card(member: Member, request_id: UUID) -> Card | None:
    cards = cards_of(member, readable_requests(member).filter(id=request_id), whole=True)
    return cards[0] if cards else None
