"""django-allauth's forms, in this site's words and under its bounds."""

from typing import Any

from allauth.account import forms as account_forms
from allauth.core import context
from allauth.mfa.base import forms as mfa_forms
from allauth.mfa.totp.internal.auth import generate_totp_secret, validate_totp_code
from django import forms

from signoff.accounts.forms import PasswordForm
from signoff.accounts.models import User
from signoff.errors import Invalid, TooMany, Unavailable
from signoff.mail.config import ADDRESS_CHARACTERS
from signoff.secrets import decrypt, encrypt
from signoff.signin import throttle

DRAFT_KEY = "totp_draft"


def _code_field(help_text: str = "", *, autofocus: bool = True) -> forms.CharField:
    attributes = {"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": autofocus}
    return forms.CharField(max_length=64, help_text=help_text, widget=forms.TextInput(attributes))


class SignInForm(account_forms.LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].widget.attrs["autocapitalize"] = "none"


class ChangePasswordForm(account_forms.ChangePasswordForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        labels = ["Current password", "New password", "New password again"]
        for field, label in zip(self.fields.values(), labels, strict=True):
            field.label = label
            del field.widget.attrs["placeholder"]
        self.fields["password1"].help_text = PasswordForm.base_fields["password"].help_text

    def clean_oldpassword(self) -> str:
        typed: str = self.cleaned_data["oldpassword"]
        try:
            throttle.require_password(context.request, self.user, typed, "oldpassword")
        except (Invalid, TooMany) as problem:
            raise forms.ValidationError(problem.detail) from None
        return typed


class _ThrottledCode(mfa_forms.BaseAuthenticateForm):  # type: ignore[misc]
    code = _code_field("From your authenticator app, or one of your recovery codes.")

    def clean_code(self) -> str:
        try:
            with throttle.guess(context.request, "code", str(self.user.id)):
                return str(super().clean_code())
        except TooMany as problem:
            raise forms.ValidationError(problem.detail) from None


class CodeForm(_ThrottledCode, mfa_forms.AuthenticateForm):  # type: ignore[misc]
    pass


class CodeAgainForm(_ThrottledCode, mfa_forms.ReauthenticateForm):  # type: ignore[misc]
    pass


class NewAuthenticatorForm(forms.Form):
    """django-allauth's own would keep the secret in the session unencrypted until it is used."""

    code = _code_field(autofocus=False)

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        session = context.request.session
        try:  # A reload must not outdate what the app has scanned.
            self.secret = decrypt(session[DRAFT_KEY])
        except (KeyError, Unavailable):  # There is none yet, or its key has been retired.
            self.secret = generate_totp_secret()
            session[DRAFT_KEY] = encrypt(self.secret)

    @property
    def secret_in_fours(self) -> str:
        return " ".join(self.secret[at : at + 4] for at in range(0, len(self.secret), 4))

    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        if not validate_totp_code(self.secret, code):
            raise forms.ValidationError(
                "This is not the code for that key. Check your phone's clock, and try the next one."
            )
        return code


class ResetForm(forms.Form):
    name = forms.CharField(
        label="Username or email address",
        max_length=ADDRESS_CHARACTERS,
        widget=forms.TextInput(
            {"autocomplete": "username", "autocapitalize": "none", "autofocus": True}
        ),
    )
