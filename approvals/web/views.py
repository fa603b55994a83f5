from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents.web.posts import done, typed
from approvals import actions
from approvals.access import access_request, requests_of
from approvals.models import Request, Vote
from approvals.web.cards import cards_of
from approvals.web.inbox import pending_page, settled_page
from approvals.web.linked import in_its_team
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid, NotFound
from signoff.ids import parse_id


@never_cache
@require_safe
@member_required
def inbox(request: HttpRequest, member: Member, settled: bool = False) -> HttpResponse:
    after, shown = request.GET.get("after"), request.GET.getlist("shown")
    page = settled_page(member, after) if settled else pending_page(member, after, shown)
    template = "inbox/_list.html" if getattr(request, "htmx", False) else "inbox/inbox.html"
    return render(request, template, {"page": page, "settled": settled, "after": after})


@never_cache
@require_safe
@member_required
@in_its_team
def one_request(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    cards = cards_of(member, requests_of(member).filter(id=parse_id(request_id, "request")))
    if not cards:
        raise NotFound("request")
    template = "inbox/_single.html" if getattr(request, "htmx", False) else "inbox/request.html"
    return render(request, template, {"card": cards[0]})


@require_POST
@member_required
def decide(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    approval = access_request(member, request_id, Request.Kind.APPROVAL)
    decision, digest = typed(request, "decision"), typed(request, "digest")
    if decision not in Vote.Decision.values:
        raise Invalid("invalid_field", "decision: Choose approve or reject.", field="decision")
    actions.cast_vote(member, approval, Vote.Decision(decision), digest, typed(request, "note"))
    return done(request, "request", request_id=approval.id)


@require_POST
@member_required
def answer(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    question = access_request(member, request_id, Request.Kind.QUESTION)
    actions.answer_question(member, question, typed(request, "text"))
    return done(request, "request", request_id=question.id)


@require_POST
@member_required
def acknowledge(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    unknown = access_request(member, request_id, Request.Kind.UNKNOWN)
    actions.acknowledge_unknown(member, unknown, typed(request, "note"))
    return done(request, "request", request_id=unknown.id)
