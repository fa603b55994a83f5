from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member, Role
from signoff.accounts.teams import require_admin
from signoff.accounts.token_form import tokens_context
from signoff.errors import Conflict, Invalid
from signoff.service_accounts import actions
from signoff.teamsettings.member_pages import standing_choices, typed_standing
from signoff.teamsettings.navigation import navigation_at


@require_safe
@member_required
def accounts(request: HttpRequest, member: Member) -> HttpResponse:
    found = actions.list_accounts(member).prefetch_related("tokens").order_by("user__username")
    return _render(request, "list.html", {"accounts": found})


@form_page
@member_required
def add(request: HttpRequest, member: Member) -> HttpResponse:
    require_admin(member)
    context = standing_choices(member)
    if request.method != "POST":
        return _render(request, "form.html", context | {"role": Role.MEMBER})
    typed = {"name": request.POST.get("name", ""), **typed_standing(request)}
    try:
        made = actions.create_account(member, **typed)
    except (Invalid, Conflict) as problem:
        return _render(request, "form.html", context | typed | {"problem": problem}, problem.status)
    messages.success(request, f"Added {made.user.username}. It needs a token to act.")
    return redirect("service_account", made.user.username)


@never_cache
@form_page
@member_required
def account(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    create = partial(actions.create_token, member, name)
    context, status = tokens_context(request, actions.access_account(member, name), create)
    found = actions.access_account(member, name)  # Again, since it may have a new keeper.
    context |= {"account": found, "keepers": actions.keepers_of(found)}
    return _render(request, "account.html", context, status)


@require_POST
@member_required
def revoke(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    actions.revoke_token(member, name, request.POST.get("token", ""))
    messages.success(request, "The token is revoked.")
    return redirect("service_account", name)


def _render(
    request: HttpRequest, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    context = context | navigation_at("service_accounts")
    return render(request, f"settings/service_accounts/{name}", context, status=status)
