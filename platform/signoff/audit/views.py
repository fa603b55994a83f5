from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.audit.access import entries_of, given_filters, narrow, without_zone
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise, wordings
from signoff.errors import Invalid
from signoff.teamsettings.navigation import navigation_at

PAGE_ENTRIES = 50


@dataclass(frozen=True, slots=True)
class Row:
    entry: Entry
    summary: str
    content: Any
    link: str


def rows_of(entries: Iterable[Entry]) -> list[Row]:
    rows = []
    for entry in entries:
        shown, wording = show_entry(entry), wordings().get(entry.type)
        link = reverse(wording.page, args=[entry.subject]) if wording and wording.page else ""
        rows.append(Row(entry, summarise(shown), shown["content"], link))
    return rows


@never_cache
@require_safe
@member_required
def trail_page(request: HttpRequest, member: Member) -> HttpResponse:
    entries, filters = entries_of(member), given_filters(request.GET.dict())
    context: dict[str, Any] = {"filters": filters, "query": urlencode(filters), "kinds": _kinds()}
    context |= navigation_at("audit")
    try:
        entries = narrow(entries, filters).filter(seq__lt=_before(request))
    except Invalid as problem:
        return render(request, "audit/trail.html", context | {"problem": problem}, status=400)
    context["export_query"] = urlencode(without_zone(filters))
    found = list(entries.order_by("-seq")[: PAGE_ENTRIES + 1])
    context["rows"] = rows_of(found[:PAGE_ENTRIES])
    context["older"] = found[PAGE_ENTRIES - 1].seq if len(found) > PAGE_ENTRIES else None
    return render(request, "audit/trail.html", context)


def _before(request: HttpRequest) -> int:
    text = request.GET.get("before") or "9" * 18
    if not (text.isdecimal() and len(text) <= 18):
        raise Invalid("invalid_parameter", "before: This must be an entry's number.")
    return int(text)


def _kinds() -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for type in sorted(wordings()):
        kinds.setdefault(type.partition(".")[0], []).append(type)
    return kinds
