"""The set-up page's form. The team file's rules judge its values."""

import os
from typing import Any

from django import forms
from django.http import QueryDict

from agents.config.layouts import API_LABELS
from agents.config.presets import PRESETS, Preset
from agents.config.starters import draft_model
from agents.models import LanguageModel
from agents.providers.pricing import listed_window
from agents.providers.types import Api
from signoff.accounts.models import Member
from signoff.teamfile.faults import Refused

_APIS = [(str(api), label) for api, label in API_LABELS.items() if api != Api.DEMO]
_VERBATIM = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}


class ModelForm(forms.Form):
    """Once it is valid, ``entry`` holds the fields to save and ``draft`` the unsaved model."""

    api = forms.ChoiceField(label="API", choices=_APIS)
    base_url = forms.CharField(
        label="Address", max_length=2000, widget=forms.TextInput({**_VERBATIM, "inputmode": "url"})
    )
    use_found_key = forms.BooleanField(required=False)
    # Never rendered with its value. "new-password" keeps browsers from filling in the user's own.
    api_key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    model = forms.CharField(max_length=512, widget=forms.TextInput({**_VERBATIM, "list": "models"}))
    context_window = forms.CharField(required=False, widget=forms.TextInput(_VERBATIM))

    entry: dict[str, Any]
    draft: LanguageModel

    def __init__(self, member: Member, preset_key: str | None, data: QueryDict | None) -> None:
        self.member = member
        self.preset = preset = PRESETS.get(preset_key or "") or _likeliest_preset(member)
        initial = {
            "base_url": preset.base_url,
            "model": next(iter(preset.models), ""),
            "context_window": preset.context_window,
            "use_found_key": True,
        }
        super().__init__(data, initial=initial, label_suffix="")
        if preset.key != "other":
            del self.fields["api"]
        key_hint = "Stored encrypted, and never shown again."
        if _offers_key(member, preset):
            self.fields["use_found_key"].label = f"Use the key found in {preset.key_variable}"
            key_hint = f"A key typed here is used instead. {key_hint}"
        else:
            del self.fields["use_found_key"]
            key_hint = key_hint if preset.needs_key else f"Only if the server needs one. {key_hint}"
        self.fields["api_key"].help_text = key_hint
        self.fields["base_url"].help_text = preset.address_hint
        self.fields["model"].help_text = preset.model_hint
        self.fields["context_window"].help_text = preset.window_hint

    def clean(self) -> None:
        if self.errors:
            return
        self.entry = self._entry()
        try:
            self.draft = draft_model(self.member, self.entry)
        except Refused as refusal:
            for fault in refusal.faults:
                self.add_error(fault.field if fault.field in self.fields else None, fault.message)
            return
        hosted = self.preset.needs_key and self.preset.base_url in ("", self.draft.base_url)
        if hosted and not (self.draft.api_key or self.draft.api_key_env):
            self.add_error("api_key", f"{self.preset.label} needs a key.")

    def _entry(self) -> dict[str, Any]:
        typed = self.cleaned_data
        entry = {
            "api": typed.get("api", self.preset.api.value),
            "base_url": typed["base_url"],
            "model": typed["model"],
        }
        if window := typed["context_window"] or listed_window(typed["base_url"], typed["model"]):
            entry["context_window"] = window
        if not self.preset.vision:
            entry["vision"] = False
        if self.preset.strict_roles:
            entry["strict_roles"] = True
        if typed["api_key"]:
            entry |= {"api_key": typed["api_key"], "api_key_env": ""}
        elif typed.get("use_found_key"):
            entry["api_key_env"] = self.preset.key_variable
        return entry


def _offers_key(member: Member, preset: Preset) -> bool:
    return member.user.is_superuser and bool(os.environ.get(preset.key_variable, "").strip())


def _likeliest_preset(member: Member) -> Preset:
    with_key = (preset for preset in PRESETS.values() if _offers_key(member, preset))
    return next(with_key, PRESETS["openai"])
