"""Telling an owner: by a count in the app, and through ``settings.AUTOMATION_NOTIFIER``."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from django.utils.module_loading import import_string

from agents.automation.models import Automation


@dataclass(frozen=True, slots=True)
class News:
    subject: str
    text: str
    path: str
    # The turn of a run. Its answer is not copied here, since a copy would outlive the session.
    turn_id: UUID | None = None
    # It has stopped, and nobody asked it to.
    is_alarm: bool = False


def tell(
    row: Automation,
    what: str,
    text: str,
    *,
    turn_id: UUID | None = None,
    is_alarm: bool = False,
    is_gone: bool = False,
) -> None:
    """``what`` ends the sentence "The schedule NAME …". Call it in the change's transaction."""
    row.unread += 1
    row.store("unread")
    path = reverse("automations", args=[row.kind]) if is_gone else row.get_absolute_url()
    news = News(f"The {row.kind} “{row.name}” {what}", text, path, turn_id, is_alarm)
    import_string(settings.AUTOMATION_NOTIFIER)(row, news)


def tell_of_change(row: Automation, did: str) -> None:
    """Someone else has decided what runs with the owner's authority."""
    who = row.changed_by or "The operator"
    tell(row, "runs in your name", f"{who} {did}. You can read it, and pause it.")
