from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from approvals.models import Pause
from approvals.policy.replay import replay_rule
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.accounts.teams import require_admin
from signoff.errors import NotFound
from signoff.teamfile import editing
from signoff.teamfile.entries import name_in
from signoff.teamfile.faults import Refused
from signoff.teamsettings.forms import EntryForm
from signoff.web.versions import ANY

UNNAMED = "(this rule)"


@require_POST
@member_required
def replay(request: HttpRequest, member: Member) -> HttpResponse:
    """Takes the rule's form as it stands, named or not."""
    require_admin(member)
    form = EntryForm(member, editing.access_section(member, "rules"), None, request.POST)
    data, _ = form.read()
    try:
        context = {"replay": replay_rule(member, name_in(data) or UNNAMED, data)}
    except Refused as refusal:
        form.refuse(refusal)
        context = {}
    return render(request, "settings/rules/_replay.html", {"form": form, **context})


@require_POST
@member_required
def replay_removal(request: HttpRequest, member: Member) -> HttpResponse:
    found = replay_rule(member, request.GET.get("name", ""), None)
    return render(request, "settings/rules/_replay.html", {"replay": found})


@require_POST
@member_required
def pause(request: HttpRequest, member: Member) -> HttpResponse:
    """A brake takes hold whatever someone else did to it a moment ago."""
    data = {field: request.POST.get(field, "") for field in ("name", "reason")}
    stored, _ = editing.put_entry(member, "pauses", data, ANY)
    if stored.name != Pause.EVERYTHING:
        messages.success(request, f"Paused {stored.name}.")
    return redirect("entries", "pauses")


@require_POST
@member_required
def resume(request: HttpRequest, member: Member) -> HttpResponse:
    name = request.POST.get("name", "")
    with suppress(NotFound):  # Someone else was quicker.
        editing.delete_entry(member, "pauses", name, None)
    messages.success(request, "Lifted the pause.")
    return redirect("entries", "pauses")
