"""To the identity provider, and back."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from urllib.parse import parse_qs, urlsplit

from allauth.account.utils import get_next_redirect_url
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from signoff.accounts import invitations, links
from signoff.accounts.access import may_use_password, sign_in
from signoff.accounts.models import User
from signoff.accounts.profile import time_zone_or_utc
from signoff.errors import Forbidden, NotFound, Problem
from signoff.secrets import decrypt, encrypt
from signoff.signin import identities
from signoff.signin.access import confirmed_post
from signoff.signin.claims import Person, ProviderFault
from signoff.signin.config import Provider

logger = logging.getLogger(__name__)


def with_provider(
    view: Callable[[HttpRequest, Provider], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    @never_cache
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponse:
        if (provider := settings.OIDC) is None:
            raise NotFound("address")
        try:
            return view(request, provider)
        except Problem as problem:
            if isinstance(problem, ProviderFault):
                logger.warning("A sign-in through %s failed. %s", provider.issuer, problem.detail)
            context = {"problem": problem, "next": getattr(request, "next_url", "")}
            return render(request, "signin/refused.html", context, status=problem.status)

    return wrapper


@require_POST
@with_provider
def start(request: HttpRequest, provider: Provider) -> HttpResponse:
    purpose = {
        "next": get_next_redirect_url(request) or "",
        "time_zone": time_zone_or_utc(request.POST.get("time_zone", "")),
        "apart": "yes" if "apart" in request.POST else "",
    }
    if token := request.POST.get("token"):
        if may_use_password(links.user_for_link(token)):
            raise Forbidden("password_link", "This link sets a password. Open it again.")
        purpose["token"] = encrypt(token)
    return _leave(request, provider, purpose)


@confirmed_post
@with_provider
def link(request: HttpRequest, provider: Provider) -> HttpResponse:
    return _leave(request, provider, {"user": str(request.user.pk)})


@confirmed_post
@with_provider
def unlink(request: HttpRequest, provider: Provider) -> HttpResponse:
    assert isinstance(request.user, User)
    identities.unlink(request.user, provider)
    messages.success(request, f"Your {provider.name} account is unlinked.")
    return redirect("mfa_index")


@require_GET
@with_provider
def callback(request: HttpRequest, provider: Provider) -> HttpResponse:
    from signoff.signin import oidc

    person, purpose = oidc.finish(request, provider)
    if "user" in purpose:
        return _finish_linking(request, provider, person, purpose["user"])
    next_url = request.next_url = purpose["next"]  # type: ignore[attr-defined]
    if "token" in purpose:
        user = identities.link_by_token(decrypt(purpose["token"]), provider, person)
    else:
        user = identities.admit(
            provider,
            person,
            invited=_is_invitation(next_url),
            apart=bool(purpose["apart"]),
            time_zone=purpose["time_zone"],
        )
    response = sign_in(request, user, "oidc", next_url)
    # Groups are read only at a sign-in, so one must come round.
    lifetime = timedelta(seconds=settings.LIMITS.oidc_sign_in_seconds)
    request.session.set_expiry(timezone.now() + lifetime)
    return response


def _leave(request: HttpRequest, provider: Provider, purpose: dict[str, str]) -> HttpResponse:
    """Not a redirect: the policy's form-action would apply to it, and to each that follows it."""
    from signoff.signin import oidc

    url = oidc.begin(request, provider, purpose)
    response = render(request, "signin/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


def _finish_linking(
    request: HttpRequest, provider: Provider, person: Person, user_id: str
) -> HttpResponse:
    if not isinstance(request.user, User) or str(request.user.id) != user_id:
        return redirect("account_login")
    identities.link(request.user, provider, person)
    messages.success(request, f"You can now sign in with {provider.name}.")
    return redirect("mfa_index")


def _is_invitation(url: str) -> bool:
    parts = urlsplit(url)
    with suppress(invitations.InvitationSpent):
        token = parse_qs(parts.query).get("token", [""])[-1]
        return parts.path == reverse("invitation") and bool(invitations.invitation_for(token))
    return False
