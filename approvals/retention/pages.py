from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from approvals.retention import actions, periods
from approvals.retention.holdings import Holdings
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.accounts.teams import require_reader
from signoff.errors import Conflict, Forbidden, Invalid
from signoff.teamsettings.navigation import navigation_at


@require_safe
@member_required
def preview_period(request: HttpRequest, member: Member) -> HttpResponse:
    """Takes the period's form as it stands."""
    require_reader(member)
    name, text = request.GET.get("name", ""), request.GET.get("keep_for", "").strip()
    context: dict[str, Any] = {"name": name}
    try:
        if name and text:
            context["reach"] = periods.reach_of(
                member.team, name, periods.checked_period(name, text)
            )
    except Invalid as problem:
        context["fault"] = problem.detail.partition(": ")[2]
    return render(request, "settings/retention/_reach.html", context)


@never_cache
@form_page
@member_required
def erase(request: HttpRequest, member: Member) -> HttpResponse:
    user, problem = actions.access_person(member, request.GET.get("name", "")), None
    if request.method == "POST":
        confirm, audit = request.POST.get("confirm", ""), "audit" in request.POST
        try:
            done = actions.erase_in_team(member, user.username, confirm, audit=audit)
        except (Invalid, Conflict, Forbidden) as refusal:
            problem = refusal
        else:
            messages.success(request, actions.outcome_in_words(user.username, done=done))
            return redirect("members")
    context = {"person": user, "holdings": Holdings(member.team, user).count(), "problem": problem}
    status = problem.status if problem else 200
    context = context | navigation_at("members")
    return render(request, "settings/members/erase.html", context, status=status)
