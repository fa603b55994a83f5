"""The names that begin with account_ and mfa_ are those that django-allauth looks for."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery_codes
from allauth.mfa.totp import views as totp
from django.urls import path
from django.views.decorators.cache import never_cache

from signoff.signin import pages, provider_pages

urlpatterns = [
    path("login/code", pages.AskForCode.as_view(), name="mfa_authenticate"),
    path("again", account.reauthenticate, name="account_reauthenticate"),
    path("again/code", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("reset", pages.reset_password, name="reset_password"),
    path("reset/sent", pages.reset_requested, name="reset_requested"),
    path("oidc/start", provider_pages.start, name="oidc_start"),
    path("oidc/callback", provider_pages.callback, name="oidc_callback"),
    path("security", pages.overview, name="mfa_index"),
    path("security/link", provider_pages.link, name="oidc_link"),
    path("security/unlink", provider_pages.unlink, name="oidc_unlink"),
    path("security/email", pages.send_confirmation, name="send_confirmation"),
    path("security/email/confirm", pages.confirm_email, name="confirm_email"),
    path("security/app", never_cache(pages.AddAuthenticator.as_view()), name="mfa_activate_totp"),
    path("security/app/remove", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("security/codes", recovery_codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path(
        "security/codes/new",
        recovery_codes.generate_recovery_codes,
        name="mfa_generate_recovery_codes",
    ),
]
