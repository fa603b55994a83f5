"""A list, a form and a confirmation for every section.

A template in settings/SECTION/ takes the place of the one of its name in settings/.
"""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import select_template
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRedirect

from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.accounts.teams import require_admin, require_reader
from signoff.errors import Conflict, Problem
from signoff.teamfile import editing
from signoff.teamfile.entries import users_of
from signoff.teamfile.faults import Fault, Refused, quoted
from signoff.teamfile.sections import Section
from signoff.teamsettings.forms import EntryForm
from signoff.teamsettings.navigation import place_of, places
from signoff.web.versions import Stale


@require_safe
@member_required
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    require_reader(member)
    return render(request, "settings/overview.html", {"places": places()})


@require_safe
@member_required
def entries(request: HttpRequest, member: Member, key: str) -> HttpResponse:
    listed = sorted(editing.list_entries(member, key), key=lambda each: each.name.casefold())
    row = select_template(_templates(key, "_row.html"))
    section = editing.access_section(member, key)
    return _render(request, section, "list.html", {"entries": listed, "row_template": row})


@never_cache
@form_page
@member_required
def add(request: HttpRequest, member: Member, key: str) -> HttpResponse:
    require_admin(member)
    section = editing.access_section(member, key)
    if request.method == "POST":
        return _save(request, member, EntryForm(member, section, None, request.POST), None)
    return _render(request, section, "form.html", {"form": EntryForm(member, section, None)})


@never_cache
@form_page
@member_required
def edit(request: HttpRequest, member: Member, key: str) -> HttpResponse:
    section, name = editing.access_section(member, key), request.GET.get("name", "")
    if request.method == "POST":
        require_admin(member)
        form = EntryForm(member, section, editing.find_entry(member, key, name), request.POST)
        return _save(request, member, form, request.POST.get("version") or None)
    stored = editing.access_entry(member, key, name)
    context = {"form": EntryForm(member, section, stored), "version": stored.version}
    return _render(request, section, "form.html", context)


@form_page
@member_required
def remove(request: HttpRequest, member: Member, key: str) -> HttpResponse:
    require_admin(member)
    stored, problem = editing.access_entry(member, key, request.GET.get("name", "")), None
    if request.method == "POST":
        try:
            editing.delete_entry(member, key, stored.name, request.POST.get("version"))
        except (Conflict, Stale) as refusal:
            problem = refusal
        else:
            messages.success(request, f"Removed {stored.what}.")
            return redirect("entries", key)
    users = list(users_of(key, stored.name, stored.scope))
    context = {"stored": stored, "users": users, "problem": problem}
    return _render(request, stored.section, "remove.html", context, problem)


def show_generated(request: HttpRequest, stored: editing.Stored) -> HttpResponse:
    """In the answer itself. Across a redirect, the secret would have to be kept somewhere."""
    return _render(request, stored.section, "generated.html", {"stored": stored})


def _save(
    request: HttpRequest, member: Member, form: EntryForm, version: str | None
) -> HttpResponse:
    context: dict[str, Any] = {"form": form, "version": version}
    try:
        stored = _put(member, form, version)
    except Refused as refusal:
        form.refuse(refusal)
        return _render(request, form.section, "form.html", context, refusal)
    except Stale as stale:
        # With the version that they have now been shown, saving again is a deliberate choice.
        current = editing.find_entry(member, form.section.key, form.inputs["name"].text)
        theirs = form.differences(EntryForm(member, form.section, current)) if current else []
        context |= {"stale": stale, "theirs": theirs, "version": current and current.version}
        return _render(request, form.section, "form.html", context, stale)
    if stored.generated:
        return show_generated(request, stored)
    messages.success(request, f"Saved {stored.what}.")
    for warning in stored.warnings[:3]:
        messages.warning(request, warning.message)
    url = reverse("entries", args=[form.section.key])
    return HttpResponseClientRedirect(url) if _by_htmx(request) else redirect(url)


@transaction.atomic
def _put(member: Member, form: EntryForm, version: str | None) -> editing.Stored:
    """Unreadable JSON is refused only after the attempt, so that all faults show at once."""
    data, faults = form.read()
    try:
        stored, _ = editing.put_entry(member, form.section.key, data, version)
    except Refused as refusal:
        faults += refusal.faults
    except editing.Taken:
        reason = f"The {form.section.noun} {quoted(data['name'])} exists already."
        faults.append(Fault(("name",), f"{reason} Choose another name."))
    if faults:
        raise Refused(faults)
    return stored


def _render(
    request: HttpRequest,
    section: Section[Any, Any],
    name: str,
    context: dict[str, Any],
    problem: Problem | None = None,
) -> HttpResponse:
    context = context | {"places": places(), "place": place_of(section), "noun": section.noun}
    # htmx would not show the body of an error.
    status = problem.status if problem and not _by_htmx(request) else 200
    return render(request, _templates(section.key, name), context, status=status)


def _templates(key: str, name: str) -> list[str]:
    return [f"settings/{key}/{name}", f"settings/{name}"]


def _by_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", None))
