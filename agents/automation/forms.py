"""The form for a schedule or a trigger. It carries text, and leaves every check to the terms."""

from typing import Any

from django import forms
from django.http import QueryDict

from agents.access import agents_of
from agents.automation.models import Kind, Notify, Signature
from agents.automation.spelling import CRON_EXAMPLE
from agents.automation.terms import TERMS
from agents.kernel.gate import gate
from signoff.accounts.models import Member
from signoff.teamfile.faults import Refused

ONCE = "once"
_PLAIN = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


def _field(widget: Any, label: str | None = None, hint: str = "") -> forms.Field:
    return forms.Field(widget=widget, label=label, help_text=hint, required=False)


class AutomationForm(forms.Form):
    name = _field(forms.TextInput({"autocomplete": "off", "dir": "auto"}))
    agent = _field(forms.Select)
    prompt = _field(forms.Textarea({"class": "tall", "dir": "auto"}))
    repeat = _field(forms.RadioSelect(choices=[("cron", "Repeatedly"), (ONCE, "Once")]))
    cron = _field(
        forms.TextInput({"data-code": "", "list": "cron-lines", **_PLAIN}),
        "Cron line",
        f"Minute, hour, day, month, day of the week. {CRON_EXAMPLE}",
    )
    at = _field(forms.TextInput({"type": "datetime-local"}), "Date and time")
    time_zone = _field(forms.TextInput({"list": "time-zones", **_PLAIN}))
    signature = _field(forms.Select(choices=Signature.choices), "Kind of signature")
    notify = _field(forms.Select(choices=Notify.choices), "Tell me", "Here, and by email.")
    keep_for = _field(
        forms.TextInput({"placeholder": "Like any other session", **_PLAIN}),
        "Keep each session for",
        'With a time such as "7 days", sessions stay out of the sidebar, search and memory, and '
        "are then deleted.",
    )
    profile = _field(forms.Select, hint="Stricter rules for its runs.")

    def __init__(
        self, member: Member, kind: str, posted: QueryDict | None, stored: dict[str, Any] | None
    ) -> None:
        defaults = {name: field.default for name, field in TERMS[kind].model_fields.items()}
        blank = {"notify": defaults["notify"], "time_zone": member.user.time_zone}
        initial = stored or blank
        super().__init__(
            posted, initial=initial | {"repeat": ONCE if initial.get("at") else "cron"}
        )
        self.kind, self._names = kind, list(defaults)
        agents = agents_of(member).values_list("name", flat=True)
        self.fields["agent"].widget.choices = [(name, name) for name in agents]
        profiles = [(name, name) for name in gate().profiles(member.team_id)]
        self.fields["profile"].widget.choices = [("", "None"), *profiles]

    def read(self) -> dict[str, Any]:
        data: dict[str, Any] = {name: self.data.get(name, "") for name in self._names}
        data["prompt"] = data["prompt"].replace("\r\n", "\n")
        data["keep_for"] = data["keep_for"].strip() or None
        return data | (chosen_times(self.data) if self.kind == Kind.SCHEDULE else {})

    def refuse(self, refusal: Refused) -> None:
        for fault in refusal.faults:
            is_hidden = fault.field == "cron" and self.data.get("repeat") == ONCE
            self.add_error("at" if is_hidden else fault.field or None, fault.message)


def chosen_times(typed: Any) -> dict[str, str]:
    """Of the cron line and the time, only the one that the form shows."""
    hidden = {"cron": "at", ONCE: "cron"}.get(typed.get("repeat", ""))
    return {
        name: "" if name == hidden else typed.get(name, "") for name in ("cron", "at", "time_zone")
    }
