"""The lists of sessions in a browser, and the menu that each of their rows has."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents import actions
from agents.access import access_session, owns
from agents.deleting.actions import delete_own_session
from agents.exporting.downloads import Export
from agents.listing.actions import place_session
from agents.listing.groups import MOST_SHOWN, STEP, read_sidebar
from agents.listing.lists import as_listed, listed_for
from agents.listing.searching import find_sessions, parse_words
from agents.web.posts import done, go_to, typed
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid

RESULTS_PER_PAGE = 30


@never_cache
@require_safe
@member_required
def sidebar(request: HttpRequest, member: Member) -> HttpResponse:
    context: dict[str, Any] = {"current": request.GET.get("current"), "words": []}
    if request.GET.get("q", "").strip():
        context |= _find(request, member, archived=None)
    else:
        asked = request.GET.get("shown", "")
        shown = min(int(asked), MOST_SHOWN) if asked.isdecimal() and len(asked) < 9 else STEP
        context["sidebar"] = read_sidebar(member, shown)
    return render(request, "frame/_sessions.html", context)


@never_cache
@require_safe
@member_required
def all_sessions(request: HttpRequest, member: Member) -> HttpResponse:
    archived = True if request.GET.get("archived") else None
    context = _find(request, member, archived) | {"archived": archived}
    partial = getattr(request, "htmx", False)
    return render(request, "sessions/_results.html" if partial else "sessions/all.html", context)


@never_cache
@require_safe
@member_required
def menu(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    context = {
        "session": session,
        "row": as_listed(member, [session])[0],
        "owns": owns(member, session),
        "is_current": request.GET.get("current") == str(session.id),
        "longest_title": actions.TITLE_CHARACTERS,
    }
    return render(request, "sessions/_menu.html", context)


@require_safe
@member_required
def export(request: HttpRequest, member: Member, session_id: str) -> Export:
    return Export(access_session(member, session_id), request.GET.get("format") or "markdown")


@require_POST
@member_required
def place(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session, form = access_session(member, session_id), request.POST
    placing = {name: form[name] == "true" for name in ("pinned", "archived") if name in form}
    place_session(member, session, **placing)
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def rename(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.rename_session(member, session, typed(request, "title"))
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def delete(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    delete_own_session(member, access_session(member, session_id))
    return go_to(request, "home") if request.POST.get("leave") else done(request, "home")


def _find(request: HttpRequest, member: Member, archived: bool | None) -> dict[str, Any]:
    """A search that is refused says so in place of its results, so that the field keeps it."""
    query, cursor = request.GET.get("q", "").strip(), request.GET.get("cursor", "")
    try:
        words = parse_words(query)
    except Invalid as problem:
        return {"query": query, "refusal": problem.detail.removeprefix("q: ")}
    sessions = listed_for(member, archived=archived)
    found = find_sessions(member, sessions, words, RESULTS_PER_PAGE, cursor)
    return {"query": query, "words": words, "found": found, "is_continued": bool(cursor)}
