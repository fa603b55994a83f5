from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents.mcp import credentials, oversight
from agents.web.posts import typed
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Conflict, Invalid


@never_cache
@require_safe
@member_required
def connections(request: HttpRequest, member: Member) -> HttpResponse:
    context = {"connections": credentials.connections_of(member)}
    return render(request, "mcp/connections.html", context)


@require_POST
@member_required
def set_token(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    try:
        if "remove" in request.POST:
            credentials.remove_token(member, name)
            messages.success(request, f"Your token for {name} is removed.")
        else:
            credentials.give_token(member, name, typed(request, "token"), typed(request, "url"))
            messages.success(request, f"Your token for {name} is stored.")
    except (Conflict, Invalid) as problem:
        messages.error(request, f"Nothing was stored. {problem.detail.partition(': ')[2]}")
    return redirect("connections")


@require_POST
@member_required
def check(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    oversight.check_soon(member, oversight.access_server(member, name))
    messages.success(request, "It will be asked within a few seconds.")
    return _back_to(name)


@require_POST
@member_required
def review(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    server = oversight.access_server(member, name)
    oversight.review_changes(member, server, typed(request, "through"))
    return _back_to(name)


def _back_to(name: str) -> HttpResponse:
    return redirect(reverse("edit_entry", args=["mcp_servers"], query={"name": name}))


urlpatterns = [
    path("accounts/connections", connections, name="connections"),
    path("accounts/connections/<name>", set_token, name="set_token"),
    path("mcp/<name>/check", check, name="check_server"),
    path("mcp/<name>/review", review, name="review_server"),
]
