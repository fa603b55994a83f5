"""First-run set-up: connect a model, or try the guided demo."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from agents.config.forms import ModelForm
from agents.config.presets import PRESETS
from agents.config.starters import connect_model, start_demo, try_model
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.accounts.teams import require_admin
from signoff.teamfile.entries import stored_entries


@never_cache
@form_page
@member_required
def setup(request: HttpRequest, member: Member) -> HttpResponse:
    """htmx gets only what changes. The inputs stay as typed, so the key is never sent back."""
    require_admin(member)
    from_htmx = bool(getattr(request, "htmx", False))
    if request.method != "POST":
        form = ModelForm(member, request.GET.get("preset"), None)
        return _page(request, form, "setup/_fields.html" if from_htmx else "setup/page.html")
    form, result = ModelForm(member, request.POST.get("preset"), request.POST), {}
    if form.is_valid():
        if request.POST.get("action") != "test":
            connect_model(member, form.entry)
            return HttpResponseClientRedirect("/") if from_htmx else redirect("/")
        result = dict(try_model(form.draft))
    return _page(request, form, "setup/_answer.html" if from_htmx else "setup/page.html", **result)


@require_POST
@member_required
def demo(request: HttpRequest, member: Member) -> HttpResponse:
    require_admin(member)
    return redirect("session", session_id=start_demo(member).id)


def _page(request: HttpRequest, form: ModelForm, template: str, **result: Any) -> HttpResponse:
    has_assistant = "assistant" in stored_entries(form.member.team, "agents")
    context = {"form": form, "presets": PRESETS.values(), "has_assistant": has_assistant}
    return render(request, template, context | result)


urlpatterns = [
    path("setup", setup, name="setup"),
    path("setup/demo", demo, name="setup_demo"),
]
