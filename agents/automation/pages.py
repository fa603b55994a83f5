from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents.access import require_may_act
from agents.automation import actions
from agents.automation.access import (
    access_automation,
    automations_of,
    owns,
    require_owner,
    require_undeclared,
)
from agents.automation.examples import example_for
from agents.automation.forms import AutomationForm, chosen_times
from agents.automation.history import as_shown
from agents.automation.models import Automation, Kind, Run
from agents.automation.shapes import url_of
from agents.automation.terms import terms_of
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.accounts.profile import time_zones
from signoff.errors import Conflict
from signoff.ids import parse_id
from signoff.teamfile.faults import Refused

PAGE_SIZE = 50
RUNS_PER_PAGE = 20
_TRYING_OUT = timedelta(minutes=15)


@never_cache
@require_safe
@member_required
def listing(request: HttpRequest, member: Member, kind: str) -> HttpResponse:
    whole_team = request.GET.get("scope") == "team" or not member.may_act
    latest = Run.objects.filter(automation=OuterRef("id")).order_by("-id").values("status")[:1]
    rows = automations_of(member, kind, whole_team=whole_team).annotate(latest=Subquery(latest))
    context = {"whole_team": whole_team, **_page_of(request, rows, PAGE_SIZE)}
    return _render(request, "list", kind, context)


@never_cache
@require_safe
@member_required
def one(request: HttpRequest, member: Member, kind: str, row_id: str) -> HttpResponse:
    row = access_automation(member, kind, row_id)
    actions.mark_read(member, row)
    return _show(request, member, row)


@never_cache
@form_page
@member_required
def add(request: HttpRequest, member: Member, kind: str) -> HttpResponse:
    require_may_act(member)
    form = AutomationForm(member, kind, request.POST if request.method == "POST" else None, None)
    if form.is_bound:
        try:
            row = actions.create(member, kind, form.read())
        except Refused as refusal:
            form.refuse(refusal)
        except Conflict as problem:
            form.add_error(None, problem.detail)
        else:
            return redirect(row) if row.is_schedule else _show(request, member, row, row.secret)
    return _form(request, member, form, None)


@never_cache
@form_page
@member_required
def edit(request: HttpRequest, member: Member, kind: str, row_id: str) -> HttpResponse:
    row = access_automation(member, kind, row_id)
    require_owner(member, row)
    require_undeclared(row)
    stored = terms_of(row) | ({"at": row.timing.on_the_clock} if row.at else {})
    form = AutomationForm(member, kind, request.POST if request.method == "POST" else None, stored)
    if form.is_bound:
        try:
            return redirect(actions.edit(member, row, form.read()))
        except Refused as refusal:
            form.refuse(refusal)
    return _form(request, member, form, row)


@require_safe
@member_required
def preview(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "automation/_preview.html", _preview(member, request.GET))


@require_POST
@member_required
def run_now(request: HttpRequest, member: Member, row_id: str) -> HttpResponse:
    row = access_automation(member, Kind.SCHEDULE, row_id)
    try:
        actions.run_now(member, row)
    except Conflict as problem:
        messages.error(request, problem.detail)
    return redirect(row)


@require_POST
@member_required
def pause(request: HttpRequest, member: Member, kind: str, row_id: str) -> HttpResponse:
    return redirect(actions.pause(member, access_automation(member, kind, row_id)))


@require_POST
@member_required
def resume(request: HttpRequest, member: Member, kind: str, row_id: str) -> HttpResponse:
    row = access_automation(member, kind, row_id)
    try:
        actions.resume(member, row)
    except Conflict as problem:
        messages.error(request, problem.detail)
    return redirect(row)


@never_cache
@form_page
@member_required
def rotate_secret(request: HttpRequest, member: Member, row_id: str) -> HttpResponse:
    row = access_automation(member, Kind.TRIGGER, row_id)
    require_owner(member, row)
    if request.method != "POST":
        return _render(request, "secret", row.kind, {"row": row})
    row = actions.rotate_secret(member, row, keep_old="keep_old" in request.POST)
    return _show(request, member, row, row.secret)


@form_page
@member_required
def delete(request: HttpRequest, member: Member, kind: str, row_id: str) -> HttpResponse:
    row = access_automation(member, kind, row_id)
    require_may_act(member)
    if request.method != "POST":
        return _render(request, "delete", kind, {"row": row})
    actions.delete(member, row)
    messages.success(request, f"Deleted the {kind} “{row.name}”.")
    return redirect("automations", kind)


def _show(request: HttpRequest, member: Member, row: Automation, secret: str = "") -> HttpResponse:
    context = _page_of(request, row.runs.all(), RUNS_PER_PAGE)
    context |= {
        "row": row,
        "runs": as_shown(member, context["rows"]),
        "is_live": _expects_news(row, context["rows"]),
        "is_own": owns(member, row) and member.may_act,
        "may_resume": actions.may_resume(member, row),
        "keep_for": terms_of(row)["keep_for"],
    }
    if not row.is_schedule:
        url = url_of(row, request)
        context |= {
            "url": url,
            "secret": secret,
            "example": example_for(row.signature, url, secret),
        }
    return _render(request, "one", row.kind, context)


def _expects_news(row: Automation, runs: list[Run]) -> bool:
    """Whether the page keeps refreshing. Whoever has just made a trigger is about to try it."""
    is_untried = not (row.is_schedule or runs) and timezone.now() - row.changed_at < _TRYING_OUT
    return is_untried or any(run.status == Run.Status.RUNNING for run in runs)


def _form(
    request: HttpRequest, member: Member, form: AutomationForm, row: Automation | None
) -> HttpResponse:
    context: dict[str, Any] = {"form": form, "row": row}
    if form.kind == Kind.SCHEDULE:
        context |= {"zones": time_zones(), **_preview(member, form.data or form.initial)}
    if form.errors:  # The fields say it themselves.
        context.pop("faults", None)
    return _render(request, "form", form.kind, context, 400 if form.errors else 200)


def _preview(member: Member, typed: Any) -> dict[str, Any]:
    times = chosen_times(typed)
    times["time_zone"] = times["time_zone"] or typed.get("default_zone", "")
    if not (times["cron"].strip() or times["at"].strip()):
        return {}
    try:
        return {"timing": actions.preview(member, **times)}
    except Refused as refusal:
        return {"faults": refusal.faults}


def _page_of(request: HttpRequest, rows: Any, size: int) -> dict[str, Any]:
    if after := request.GET.get("after"):
        rows = rows.filter(id__lt=parse_id(after, "page"))
    found = list(rows.order_by("-id")[: size + 1])
    following = found[size - 1].id if len(found) > size else None
    return {"rows": found[:size], "after": after, "next_after": following}


def _render(
    request: HttpRequest, name: str, kind: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    context = context | {"kind": kind, "section": "automations"}
    return render(request, f"automation/{name}.html", context, status=status)
