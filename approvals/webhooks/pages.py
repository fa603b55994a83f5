"""A webhook's log, and its new secret. Its name goes in the query, as in the other settings."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from approvals.webhooks import actions
from approvals.webhooks.access import access_webhook
from approvals.webhooks.models import Kind, Webhook, WebhookDelivery
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.accounts.teams import require_admin
from signoff.errors import Conflict
from signoff.ids import parse_id
from signoff.teamfile.sections import sections
from signoff.teamsettings.navigation import place_of, places
from signoff.teamsettings.pages import show_generated

PAGE_SIZE = 50


@never_cache
@require_safe
@member_required
def deliveries(request: HttpRequest, member: Member, kind: Kind) -> HttpResponse:
    webhook = _named(request, member, kind)
    found = WebhookDelivery.objects.filter(webhook_id=webhook.id).order_by("-id")
    if (status := request.GET.get("status")) in WebhookDelivery.Status.values:
        found = found.filter(status=status)
    else:
        status = ""
    if before := request.GET.get("before"):
        found = found.filter(id__lt=parse_id(before, "page"))
    rows = list(found[: PAGE_SIZE + 1])
    context = {
        "deliveries": [(row, _attempts_of(row)) for row in rows[:PAGE_SIZE]],
        "older": rows[PAGE_SIZE - 1].id if len(rows) > PAGE_SIZE else None,
        "status": status,
        "under_way": any(row.is_under_way for row in rows),
        "undelivered": actions.undelivered(webhook).count(),
    }
    return _render(request, "deliveries.html", webhook, context)


@require_POST
@member_required
def send_test(request: HttpRequest, member: Member, kind: Kind) -> HttpResponse:
    webhook = _named(request, member, kind)
    actions.send_test(member, kind, webhook.name)
    return redirect(webhook.log_path)


@require_POST
@member_required
def send_again(request: HttpRequest, member: Member, kind: Kind) -> HttpResponse:
    webhook = _named(request, member, kind)
    try:
        if "delivery" in request.POST:
            actions.send_again(member, request.POST["delivery"])
        else:
            actions.send_undelivered(member, kind, webhook.name)
    except Conflict as problem:
        messages.error(request, problem.detail)
    return redirect(webhook.log_path)


@never_cache
@form_page
@member_required
def rotate_secret(request: HttpRequest, member: Member, kind: Kind) -> HttpResponse:
    require_admin(member)
    webhook = _named(request, member, kind)
    if request.method == "POST":
        return show_generated(request, actions.rotate_secret(member, kind, webhook.name))
    return _render(request, "rotate.html", webhook, {})


def _named(request: HttpRequest, member: Member, kind: Kind) -> Webhook:
    return access_webhook(member, kind, request.GET.get("name", ""))


def _attempts_of(delivery: WebhookDelivery) -> list[dict[str, Any]]:
    return [each | {"at": datetime.fromisoformat(each["at"])} for each in reversed(delivery.log)]


def _render(
    request: HttpRequest, template: str, webhook: Webhook, context: dict[str, Any]
) -> HttpResponse:
    around = {
        "places": places(),
        "place": place_of(sections()[webhook.section]),
        "webhook": webhook,
    }
    return render(request, f"webhooks/{template}", context | around)


urlpatterns = [
    path(f"settings/{kind}s/{word}", view, {"kind": kind}, name=name.format(kind))
    for kind in Kind
    for word, view, name in (
        ("deliveries", deliveries, "{}_deliveries"),
        ("test", send_test, "test_{}"),
        ("resend", send_again, "resend_{}"),
        ("rotate", rotate_secret, "rotate_{}_secret"),
    )
]
