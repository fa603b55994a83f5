from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib.auth.password_validation import validate_password

from signoff.accounts.members import checked_name, checked_username
from signoff.accounts.tokens import NAME_CHARACTERS
from signoff.errors import Invalid


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        max_length=1024,
        validators=[validate_password],
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class FirstAdminForm(PasswordForm):
    field_order = ["username", "password", "team"]

    username = forms.CharField(
        widget=forms.TextInput(
            {"autocomplete": "username", "autocapitalize": "none", "autofocus": True}
        )
    )
    team = forms.CharField(help_text="A team owns its agents, tools and rules.")

    def clean_username(self) -> str:
        with _as_field_error():
            return checked_username(self.cleaned_data["username"])

    def clean_team(self) -> str:
        with _as_field_error():
            return checked_name(self.cleaned_data["team"], "team")


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=NAME_CHARACTERS, required=False, help_text="What the token is for."
    )


@contextmanager
def _as_field_error() -> Iterator[None]:
    try:
        yield
    except Invalid as problem:
        raise forms.ValidationError(problem.detail) from None
