from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents.memory import actions
from agents.memory.access import access_note, may_change, notes_of, search_notes
from agents.web.posts import typed
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.errors import Problem
from signoff.ids import parse_id

PAGE_SIZE = 50


@never_cache
@require_safe
@member_required
def notes(request: HttpRequest, member: Member) -> HttpResponse:
    query, after = request.GET.get("q", "").strip(), request.GET.get("after")
    if query:
        found = search_notes(member.team_id, member.user_id, query, PAGE_SIZE)
    else:
        older = {"id__lt": parse_id(after, "page")} if after else {}
        found = list(notes_of(member).filter(**older).order_by("-id")[: PAGE_SIZE + 1])
    context = {
        "notes": [(note, may_change(member, note)) for note in found[:PAGE_SIZE]],
        "query": query,
        "is_cut": query and len(found) == PAGE_SIZE,
        "after": after,
        "next_after": found[PAGE_SIZE - 1].id if len(found) > PAGE_SIZE else None,
    }
    return render(request, "memory/list.html", context)


@never_cache
@form_page
@member_required
def add_note(request: HttpRequest, member: Member) -> HttpResponse:
    actions.require_may_act(member)
    form: dict[str, Any] = {"text": typed(request, "text"), "shared": "shared" in request.POST}
    if request.method != "POST":
        return _form(request, form)
    try:
        _, is_new = actions.add_note(member, **form)
    except Problem as problem:
        return _form(request, form, problem)
    messages.success(request, "The note is saved." if is_new else "You already have this note.")
    return redirect("notes")


@never_cache
@form_page
@member_required
def edit_note(request: HttpRequest, member: Member, note_id: str) -> HttpResponse:
    note = access_note(member, note_id)
    actions.require_may_change(member, note)
    if request.method != "POST":
        return _form(request, {"note": note, "text": note.text, "shared": note.shared})
    form: dict[str, Any] = {
        "text": typed(request, "text"),
        "shared": "shared" in request.POST if note.author_id == member.user_id else None,
        "checked": "checked" in request.POST,
    }
    seen = note.version if typed(request, "version") == str(note.version) else 0
    try:
        actions.edit_note(member, note, version=seen, **form)
    except Problem as problem:
        return _form(request, form | {"note": note}, problem)
    messages.success(request, "The note is saved.")
    return redirect("notes")


@require_POST
@member_required
def delete_note(request: HttpRequest, member: Member, note_id: str) -> HttpResponse:
    actions.delete_note(member, access_note(member, note_id))
    messages.success(request, "The note is deleted.")
    return redirect("notes")


def _form(
    request: HttpRequest, form: dict[str, Any], problem: Problem | None = None
) -> HttpResponse:
    context = form | {"problem": problem, "limit": actions.NOTE_CHARACTERS}
    return render(request, "memory/form.html", context, status=problem.status if problem else 200)
