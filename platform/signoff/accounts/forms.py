from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from signoff.accounts.members import checked_name, checked_personal_username
from signoff.accounts.models import Theme
from signoff.accounts.profile import checked_display_name, time_zone_or_utc, time_zones
from signoff.errors import Invalid


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        max_length=1024,
        validators=[validate_password],
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class NewAccountForm(PasswordForm):
    username = forms.CharField(
        widget=forms.TextInput(
            {"autocomplete": "username", "autocapitalize": "none", "autofocus": True}
        )
    )
    time_zone = forms.CharField(required=False, widget=forms.HiddenInput)  # js/zone.js fills it.

    def clean_username(self) -> str:
        with as_field_error():
            return checked_personal_username(self.cleaned_data["username"])

    def clean_time_zone(self) -> str:
        return time_zone_or_utc(self.cleaned_data["time_zone"])


class FirstAdminForm(NewAccountForm):
    field_order = ["username", "password", "team"]

    team = forms.CharField(help_text="A team owns its agents, tools and rules.")

    def clean_team(self) -> str:
        with as_field_error():
            return checked_name(self.cleaned_data["team"], "team")


class SignUpForm(NewAccountForm):
    field_order = ["username", "name", "password"]

    name = forms.CharField(
        required=False,
        help_text="Optional. What teammates and agents call you.",
        widget=forms.TextInput({"autocomplete": "name", "dir": "auto"}),
    )

    def clean_name(self) -> str:
        with as_field_error():
            return checked_display_name(self.cleaned_data["name"])


class ProfileForm(forms.Form):
    """``change_profile`` checks the values."""

    name = forms.CharField(
        required=False,
        help_text="What teammates and agents call you.",
        widget=forms.TextInput({"autocomplete": "name", "dir": "auto"}),
    )
    email = forms.CharField(
        required=False,
        help_text="Where you are told of what waits for you.",
        # Not type="email": a browser would refuse "Ada <ada@example.com>".
        widget=forms.TextInput(
            {"inputmode": "email", "autocomplete": "email", "autocapitalize": "none"}
        ),
    )
    time_zone = forms.CharField(
        help_text="Pages and mails show times in it, and agents are given its date.",
        widget=forms.Select,
    )
    theme = forms.ChoiceField(choices=Theme, widget=forms.RadioSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["time_zone"].widget.choices = [(z, z.replace("_", " ")) for z in time_zones()]


@contextmanager
def as_field_error() -> Iterator[None]:
    try:
        yield
    except Invalid as problem:
        raise forms.ValidationError(problem.detail) from None
