"""What a person says about themselves. It holds in all their teams."""

import re
import unicodedata
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones

from django.db import transaction

from signoff.accounts.models import OneTimeLink, Theme, User
from signoff.audit.trail import before_and_after, record_for_user
from signoff.errors import Invalid
from signoff.mail.config import plain_address
from signoff.text import clean_text, shorten

_NAME_CHARACTERS = 150
_NAMED_ADDRESS = re.compile(r"[^<>@\r\n]*<([^<>]+)>")
# They would turn round the text that follows a name. Joiners stay: some scripts need them.
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_IN_PROMPTS = {"first_name", "time_zone"}


@transaction.atomic
def change_profile(
    user: User,
    *,
    actor: User,
    name: str | None = None,
    email: str | None = None,
    time_zone: str | None = None,
    theme: str | None = None,
) -> None:
    """What is not given stays as it is."""
    given: list[tuple[str, str | None, Callable[[str], str]]] = [
        ("first_name", name, checked_display_name),
        ("email", email, checked_email),
        ("time_zone", time_zone, checked_time_zone),
        ("theme", theme, Theme),
    ]
    wanted = {field: check(text) for field, text, check in given if text is not None}
    if wanted.get("email"):
        user.require_person("have an email address", "email")
    row = User.objects.filter(id=user.id)
    before = dict(row.select_for_update(no_key=True).values().get())
    changed: dict[str, object] = {key: new for key, new in wanted.items() if new != before[key]}
    if "email" in changed:
        # Only an operator changes another's, and theirs is the word that resets passwords anyway.
        changed["email_confirmed"] = user.email_confirmed = actor != user
        OneTimeLink.objects.filter(user=user).delete()  # One may have gone to the old address.
    vars(user).update(wanted)
    if changed.keys() & _IN_PROMPTS:
        user.save(update_fields=changed)
    elif changed:  # ``save`` would make every turn in their teams read its configuration again.
        row.update(**changed)
    if "first_name" in changed:
        changes = before_and_after({"name": (before["first_name"], user.first_name)})
        record_for_user(user, "user.renamed", {"changes": changes}, actor=actor)
    if "email" in changed:
        record_for_user(user, "user.email_changed", {}, actor=actor)


def checked_display_name(text: str) -> str:
    name = " ".join(_DIRECTION_CONTROLS.sub("", clean_text(text)).split())
    if len(name) > _NAME_CHARACTERS:
        detail = f"A name has at most {_NAME_CHARACTERS} characters."
        raise Invalid("invalid_name", detail, field="name")
    return name


def checked_email(text: str) -> str:
    """Takes an address as it is copied from a mail program. Nothing at all removes it."""
    typed = "".join(c for c in text[:1000] if unicodedata.category(c) != "Cf").strip()
    if named := _NAMED_ADDRESS.fullmatch(typed):
        typed = named[1].strip()
    address = plain_address(typed.removeprefix("mailto:")) if typed else ""
    if address is None:
        detail = f"{shorten(text, 80)!r} is not one email address, such as ada@example.com."
        raise Invalid("invalid_email", detail, field="email")
    return address


def checked_time_zone(text: str) -> str:
    zones = _zones()
    typed = text.strip().lower().replace(" ", "_")[:80]
    if typed in zones:
        return zones[typed]
    near = [zones[zone] for zone in get_close_matches(typed, zones, n=1)]
    advice = f"Did you mean {near[0]}?" if near else "Use a name such as Europe/Oslo."
    detail = f"{shorten(text, 80)!r} is not a time zone. {advice}"
    raise Invalid("invalid_time_zone", detail, field="time_zone")


def time_zone_or_utc(text: str) -> str:
    """For the zone that a browser reports. Nobody typed it, so nobody could mend it."""
    return _zones().get(text.lower(), "UTC")


def time_zones() -> list[str]:
    return list(_zones().values())


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in sorted(available_timezones() - {"localtime", "Factory"})}
