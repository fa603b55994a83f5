"""Where django-allauth asks this site how to behave."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from signoff import secrets
from signoff.accounts.access import may_use_password
from signoff.accounts.links import set_password
from signoff.accounts.models import User
from signoff.errors import TooMany
from signoff.proxies import client_address
from signoff.signin import throttle

_OBVIOUS = (
    "account/messages/logged_in.txt",
    "account/messages/logged_out.txt",
    "mfa/messages/recovery_codes_generated.txt",
)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The username or the password is not correct.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_client_ip(self, request: HttpRequest) -> str:
        return str(client_address(request))

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User:
        """Every password that is typed to sign in, or to show that one still is who signed in."""
        try:
            with throttle.guess(request, "password", credentials["username"].lower()):
                user: User | None = super().authenticate(request, **credentials)
                if user is None or not may_use_password(user):
                    raise self._refusal(request)
        except TooMany as problem:
            raise ValidationError(problem.detail) from None
        return user

    def is_reauthentication_required(self, **kwargs: Any) -> bool:
        """Someone who has only the provider has nothing to type."""
        return bool(self.get_reauthentication_methods(context.request.user))

    def get_reauthentication_methods(self, user: User) -> list[dict[str, Any]]:
        methods = super().get_reauthentication_methods(user)
        return [m for m in methods if m["id"] != "reauthenticate" or may_use_password(user)]

    def set_password(self, user: User, password: str) -> None:
        set_password(user, password, actor=user)

    def add_message(
        self,
        request: HttpRequest,
        level: int,
        message_template: str = "",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if message_template not in _OBVIOUS:
            super().add_message(request, level, message_template, *args, **kwargs)

    def _refusal(self, request: HttpRequest) -> ValidationError:
        if request.user.is_authenticated:
            return ValidationError("This is not your password.")
        detail = self.error_messages["username_password_mismatch"]
        if not settings.PASSWORDS:
            detail += " Only this site's operators can sign in with one."
        return ValidationError(detail)


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "This code is wrong, or was used already. Try the next one.",
    }

    def get_totp_label(self, user: User) -> str:
        return f"{user.username} at {context.request.get_host().partition(':')[0]}"

    def encrypt(self, text: str) -> str:
        return secrets.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return secrets.decrypt(encrypted_text)
