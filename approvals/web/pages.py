"""What a browser reads: the inbox, one request, the form that edits it, and the grants."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from approvals.access import readable_requests
from approvals.grants import grants_of, in_force, show_grant
from approvals.models import Request
from approvals.web.argument_form import ArgumentForm
from approvals.web.cards import Card, cards_of
from approvals.web.inbox import FILTERS, pending_page, settled_page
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
    filters = {name: text for name in FILTERS if (text := request.GET.get(name, "").strip())}
    after, shown = request.GET.get("after"), request.GET.getlist("shown")
    context: dict[str, Any] = {
        "settled": settled,
        "choosing": member.may_act and not settled,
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
            else pending_page(member, filters, after, shown)
        )
    except Invalid as problem:
        context["fault"] = problem.detail.removeprefix("q: ")
    template = "inbox/_list.html" if getattr(request, "htmx", False) else "inbox/inbox.html"
    return render(request, template, context)


@never_cache
@require_safe
@member_required
@in_its_team
def one_request(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    template = "inbox/_single.html" if getattr(request, "htmx", False) else "inbox/request.html"
    return render(request, template, {"card": _card(member, request_id)})


@never_cache
@require_safe
@member_required
def argument_form(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    card = _card(member, request_id)
    if not (card.may_settle and card.request.kind == Request.Kind.APPROVAL):
        return redirect("request", request_id=card.request.id)
    context = {"asked": card.request, "form": ArgumentForm(card.request.arguments)}
    return render(request, "inbox/edit.html", context)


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


def _card(member: Member, request_id: str) -> Card:
    one = readable_requests(member).filter(id=parse_id(request_id, "request"))
    if not (cards := cards_of(member, one, whole=True)):
        raise NotFound("request")
    return cards[0]
