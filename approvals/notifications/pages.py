from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents.web.posts import typed
from approvals.inbox.access import visible_requests
from approvals.notifications import actions
from approvals.notifications.access import deliveries_of
from approvals.notifications.models import Delivery, Occasion
from approvals.notifications.outbox import read_routes
from approvals.notifications.people import change_settings, show_settings
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.errors import Conflict, Invalid, TooMany
from signoff.ids import parse_id
from signoff.teamsettings.navigation import navigation_at

PAGE_SIZE = 50


class EmailForm(forms.Form):
    email = forms.CharField(
        label="Your email address",
        required=False,
        # Not type="email": a browser would refuse "Ada <ada@example.com>".
        widget=forms.TextInput(
            {"inputmode": "email", "autocomplete": "email", "autocapitalize": "none"}
        ),
    )
    send_email = forms.BooleanField(
        label="Email me when something waits for me",
        help_text="Approvals, questions, unknown outcomes and budgets, in all your teams.",
        required=False,
    )
    include_arguments = forms.BooleanField(
        label="Include arguments, questions and the answers of runs",
        help_text="Otherwise a mail says only who asks for which tool, and links to the rest.",
        required=False,
    )


@never_cache
@form_page
@member_required
def email_settings(request: HttpRequest, member: Member) -> HttpResponse:
    stored: dict[str, Any] = dict(show_settings(member.user))
    form = EmailForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        try:
            change_settings(member.user, **form.cleaned_data)
        except Invalid as problem:
            form.add_error("email", problem.detail)
        else:
            if "test" in request.POST:
                return _queue(request, lambda: actions.send_email_test(member), "email_settings")
            messages.success(request, "Your email settings are saved.")
            return redirect("email_settings")
    tests = Delivery.objects.filter(user=member.user, event=Occasion.TEST)
    context = {"form": form, "stored": stored, "test": tests.order_by("id").last()}
    return render(request, "notifications/email.html", context)


@never_cache
@require_safe
@member_required
def deliveries(request: HttpRequest, member: Member) -> HttpResponse:
    status = request.GET.get("status", "")
    found = deliveries_of(member, status).order_by("-id")
    if before := request.GET.get("before"):
        found = found.filter(id__lt=parse_id(before, "page"))
    rows = list(found[: PAGE_SIZE + 1])
    visible = visible_requests(member).filter(id__in=[row.request_id for row in rows])
    context = {
        "deliveries": rows[:PAGE_SIZE],
        "older": rows[PAGE_SIZE - 1].id if len(rows) > PAGE_SIZE else None,
        "status": status,
        "under_way": any(row.is_under_way for row in rows),
        "visible": set(visible.values_list("id", flat=True)),
        "channels": read_routes(member.team_id),
        "site_sends_email": settings.MAIL_SERVER is not None,
    }
    return render(request, "notifications/deliveries.html", context | navigation_at("deliveries"))


@require_POST
@member_required
def test_channel(request: HttpRequest, member: Member) -> HttpResponse:
    name = typed(request, "name")
    return _queue(request, lambda: actions.send_channel_test(member, name), "deliveries")


@require_POST
@member_required
def send_again(request: HttpRequest, member: Member, delivery_id: str) -> HttpResponse:
    return _queue(request, lambda: actions.send_again(member, delivery_id), "deliveries")


def _queue(request: HttpRequest, action: Callable[[], Delivery], page: str) -> HttpResponse:
    try:
        action()
    except (Conflict, TooMany) as problem:
        messages.error(request, problem.detail)
    return redirect(page)


urlpatterns = [
    path("accounts/email", email_settings, name="email_settings"),
    path("notifications", deliveries, name="deliveries"),
    path("notifications/test", test_channel, name="test_channel"),
    path("notifications/<delivery_id>/resend", send_again, name="send_again"),
]
