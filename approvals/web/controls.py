"""What a browser does to a request or a grant."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib import messages
from django.db.models import TextChoices
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from agents.access import find
from agents.tools.question_forms import read_posted
from agents.web.posts import done, typed
from approvals.actions.answers import answer_question, decline_form, fill_in_form
from approvals.actions.edits import edit_approval
from approvals.actions.top_ups import decide_top_up
from approvals.actions.unknowns import acknowledge_unknown
from approvals.actions.votes import cast_vote
from approvals.budgets.top_ups import MOST_COST, MOST_TOKENS, Amount
from approvals.config.budgets import read_dollars
from approvals.grants.access import grants_of
from approvals.grants.actions import Wish, revoke_grant
from approvals.inbox.access import access_request
from approvals.models import Request, Vote
from approvals.web.argument_form import ArgumentForm
from approvals.web.choosing import decide_chosen
from approvals.web.inbox import view_of
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid
from signoff.teamfile.faults import Faulty
from signoff.teamfile.values import read_count

Choice = TypeVar("Choice", bound=TextChoices)


@require_POST
@member_required
def decide(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    approval = access_request(member, request_id, Request.Kind.APPROVAL)
    if "allow_again" in request.POST:  # The name of the button that was pressed.
        decision = Vote.Decision.APPROVE
        wish = Wish.parse(typed(request, "reach"), typed(request, "lasting"))
    else:
        decision, wish = _choice(request, "decision", Vote.Decision), None
    digest, note = typed(request, "digest"), typed(request, "note")
    cast_vote(member, approval, decision, digest, note, wish)
    return done(request, "request", request_id=approval.id)


@require_POST
@member_required
def decide_many(request: HttpRequest, member: Member) -> HttpResponse:
    decision = _choice(request, "decision", Vote.Decision)
    tally = decide_chosen(member, request.POST.getlist("chosen"), decision, typed(request, "note"))
    template = "inbox/_tally.html" if getattr(request, "htmx", False) else "inbox/tally.html"
    return render(request, template, {"tally": tally})


@require_POST
@member_required
def edit(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    approval = access_request(member, request_id, Request.Kind.APPROVAL)
    digest, arguments = typed(request, "digest"), approval.arguments
    if digest == approval.digest:  # Otherwise the fields are of other arguments, and it is refused.
        arguments = ArgumentForm(arguments).read({n: typed(request, n) for n in request.POST})
    edit_approval(member, approval, arguments, digest)
    there = reverse("request", args=[approval.id]) + view_of(request.GET)
    return HttpResponseClientRedirect(there) if getattr(request, "htmx", False) else redirect(there)


@require_POST
@member_required
def answer(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    question = access_request(member, request_id, Request.Kind.QUESTION)
    if "decline" in request.POST:
        decline_form(member, question)
    elif question.form:
        fill_in_form(member, question, read_posted(question.form, request.POST.getlist))
    else:
        answer_question(member, question, typed(request, "text"))
    return done(request, "request", request_id=question.id)


@require_POST
@member_required
def acknowledge(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    unknown = access_request(member, request_id, Request.Kind.UNKNOWN)
    finding = _choice(request, "finding", Request.Finding)
    acknowledge_unknown(member, unknown, typed(request, "note"), finding)
    return done(request, "request", request_id=unknown.id)


@require_POST
@member_required
def top_up(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
    asked = access_request(member, request_id, Request.Kind.TOP_UP)
    decision, amount = _choice(request, "decision", Vote.Decision), Amount()
    if decision == Vote.Decision.APPROVE:
        tokens = _amount(request, "tokens", read_count, MOST_TOKENS)
        amount = Amount(tokens, _amount(request, "cost", read_dollars, MOST_COST))
    decide_top_up(member, asked, decision, amount, typed(request, "note"))
    return done(request, "request", request_id=asked.id)


@require_POST
@member_required
def revoke(request: HttpRequest, member: Member, grant_id: str) -> HttpResponse:
    revoke_grant(member, find(grants_of(member), grant_id, "grant"))
    messages.success(request, "The grant is revoked.")
    return redirect("grants")


def _choice(request: HttpRequest, name: str, choices: type[Choice]) -> Choice:
    if (value := typed(request, name)) not in choices.values:
        raise Invalid("invalid_field", f"{name}: Choose {' or '.join(choices.values)}.", field=name)
    return choices(value)


def _amount(request: HttpRequest, name: str, read: Callable[[str], Any], most: Any) -> Any:
    if not (text := typed(request, name).strip()):
        return None
    try:
        amount = read(text)
    except Faulty as fault:
        raise Invalid("invalid_field", f"{name}: {fault}", field=name) from None
    if not 0 <= amount <= most:
        raise Invalid("invalid_field", f"{name}: Add from 0 to {most:,}.", field=name)
    return amount
