"""Where a session comes from, and how people are told so."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime

from django.conf import settings

from agents.models import Session
from signoff.errors import Invalid, TooLarge
from signoff.text import clean_text

LABEL_CHARACTERS = 80
# For these the server writes the label. For the others it is the caller's word.
_OWN_SOURCES = (Session.Source.SCHEDULE, Session.Source.TRIGGER)
_LIKE_OUR_OWN = re.compile(rf"\W*({'|'.join(_OWN_SOURCES)})\W*:")


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where a session comes from. ``Session`` says what each field means."""

    source: str = Session.Source.WEB
    label: str = ""
    formatting: str = ""
    expires_at: datetime | None = None


def checked_provenance(given: Provenance) -> Provenance:
    label = " ".join(clean_text(given.label).split())
    if given.source not in _OWN_SOURCES:
        _check_label(label)
    formatting, limit = clean_text(given.formatting).strip(), settings.LIMITS.formatting_bytes
    if len(formatting.encode()) > limit:
        detail = f"formatting: The instructions may be at most {limit:,} bytes."
        raise TooLarge("formatting_too_large", detail, field="formatting")
    return replace(given, label=label, formatting=formatting)


def describe_source(source: str, label: str | None, origin: str | None = None) -> str:
    """A caller's label is always quoted behind the real source, whatever it looks like.

    ``origin`` is a turn's. What a person later asks in a schedule's session is not the schedule's.
    """
    name = Session.Source(source).label
    if source not in _OWN_SOURCES:
        return f"{name}: “{label}”" if label else name
    return (label or name) if origin in (None, source) else f"Follow-up to {label or name}"


def _check_label(label: str) -> None:
    if len(label) > LABEL_CHARACTERS:
        detail = f"label: A label has at most {LABEL_CHARACTERS} characters."
        raise Invalid("invalid_field", detail, field="label")
    plain = unicodedata.normalize("NFKC", label).casefold()
    if found := _LIKE_OUR_OWN.match("".join(filter(str.isprintable, plain))):
        detail = f"label: Only a {found[1]}'s own sessions are labelled so. Name your program."
        raise Invalid("reserved_label", detail, field="label")
