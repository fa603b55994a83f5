"""A person's ways of signing in, and getting back a lost one."""

from typing import Any

from allauth.mfa.base.views import AuthenticateView
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.views import ActivateTOTPView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from signoff.accounts.access import form_page
from signoff.accounts.models import User
from signoff.audit.sign_ins import origin_of
from signoff.errors import TooMany
from signoff.signin import identities, recovery, throttle
from signoff.signin.access import confirmed_post
from signoff.signin.forms import DRAFT_KEY, NewAuthenticatorForm, ResetForm


@never_cache
@require_safe
@login_required
def overview(request: HttpRequest) -> HttpResponse:
    user = _user(request)
    factors = {factor.type: factor for factor in Authenticator.objects.filter(user=user)}
    codes = factors.get(Authenticator.Type.RECOVERY_CODES)
    context = {
        "has_app": Authenticator.Type.TOTP in factors,
        "codes_left": len(codes.wrap().get_unused_codes()) if codes else 0,
        "is_linked": settings.OIDC and identities.is_linked(user, settings.OIDC),
        "can_unlink": identities.can_unlink(user),
        "resets_by_mail": recovery.resets_by_mail(),
    }
    return render(request, "signin/overview.html", context)


class AskForCode(AuthenticateView):  # type: ignore[misc]
    def _build_forms(self) -> Any:
        """django-allauth would take a POST without a code for one from a security key."""
        data = self.request.POST if self.request.method == "POST" else None
        self.auth_form = self.get_form_class()(user=self.stage.login.user, data=data)
        self.webauthn_form = None
        return self.auth_form


class AddAuthenticator(ActivateTOTPView):  # type: ignore[misc]
    form_class = NewAuthenticatorForm

    def form_valid(self, form: NewAuthenticatorForm) -> HttpResponse:
        del self.request.session[DRAFT_KEY]
        try:
            response: HttpResponse = super().form_valid(form)
        except IntegrityError:  # The form was sent twice.
            return redirect("mfa_view_recovery_codes")
        return response


@never_cache
@form_page
def reset_password(request: HttpRequest) -> HttpResponse:
    if not recovery.resets_by_mail():
        return render(request, "signin/reset_without_mail.html")
    form = ResetForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        try:
            throttle.count(request, "mail", name.lower())
        except TooMany as problem:
            form.add_error(None, problem.detail)
        else:
            recovery.request_reset(name, origin_of(request))
            return redirect("reset_requested")
    return render(request, "signin/reset.html", {"form": form})


@require_safe
def reset_requested(request: HttpRequest) -> HttpResponse:
    return render(request, "signin/reset_requested.html")


@confirmed_post
def send_confirmation(request: HttpRequest) -> HttpResponse:
    user = _user(request)
    throttle.count(request, "mail", str(user.id))
    recovery.request_confirmation(user)
    messages.success(request, f"A link is on its way to {user.email}. Open it within an hour.")
    return redirect("mfa_index")


@never_cache
@form_page
@login_required
def confirm_email(request: HttpRequest) -> HttpResponse:
    user, token = _user(request), request.GET.get("token", "")
    if request.method != "POST":
        recovery.check_confirmation(user, token)
        return render(request, "signin/confirm.html")
    recovery.confirm_email(user, token)
    messages.success(request, "Your address is confirmed.")
    return redirect("mfa_index")


def _user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user
