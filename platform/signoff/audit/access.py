"""Who may read a trail, and the filters by which they search it."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from signoff.accounts.models import Member, User
from signoff.audit.models import Entry
from signoff.errors import Forbidden, Invalid
from signoff.text import clean_text

# A "+" that was not escaped in an address arrives as a space.
_LOST_PLUS = re.compile(r"(?<=\d)(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)")


def require_reader(member: Member) -> None:
    if not member.oversees:
        raise Forbidden("auditors_only", "Only admins and auditors may read the audit trail.")


def entries_of(member: Member) -> QuerySet[Entry]:
    require_reader(member)
    return Entry.objects.filter(team_id=member.team_id)


def given_filters(query: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name in _FILTERS if (text := clean_text(query.get(name, "")).strip())}


def narrow(entries: QuerySet[Entry], filters: Mapping[str, str]) -> QuerySet[Entry]:
    for name, text in filters.items():
        condition, advice = _FILTERS[name]
        try:
            entries = entries.filter(condition(text))
        except (ValueError, OverflowError):
            raise Invalid("invalid_parameter", f"{name}: {advice}", field=name) from None
    return entries


def without_zone(filters: Mapping[str, str]) -> dict[str, str]:
    """Valid filters, so written that they mean the same in any time zone."""
    ends = {"since": time.min, "until": time.max}
    return {
        name: _moment(text, ends[name]).isoformat() if name in ends else text
        for name, text in filters.items()
    }


def _of_type(text: str) -> Q:
    """``call`` stands for all of ``call.*``."""
    type = text.lower().rstrip(".*")
    return Q(type=type) | Q(type__startswith=f"{type}.")


def _moment(text: str, time_of_a_day: time) -> datetime:
    try:
        moment = datetime.combine(date.fromisoformat(text), time_of_a_day)
    except ValueError:
        moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+", text.upper()))
    # The current zone is the reader's on a page, and UTC in the API.
    return (moment if moment.tzinfo else timezone.make_aware(moment)).astimezone(UTC)


_TIME_ADVICE = "Write a day or a time, like 2026-03-31 or 2026-03-31T14:00Z."
_FILTERS: dict[str, tuple[Callable[[str], Q], str]] = {
    "type": (_of_type, ""),
    "actor": (lambda text: Q(actor_name=User.normalize_username(text).lower()), ""),
    "subject": (lambda text: Q(subject=UUID(text)), "This must be an id, such as a call's."),
    "since": (lambda text: Q(at__gte=_moment(text, time.min)), _TIME_ADVICE),
    "until": (lambda text: Q(at__lte=_moment(text, time.max)), _TIME_ADVICE),
}
