"""What the sidebar lists, under which headings. Days are those of the reader's time zone."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby

from django.utils import timezone

from agents.listing.lists import Listed, as_listed, first_listed
from signoff.accounts.models import Member

STEP = 50
# The whole list is fetched again as it changes. The page of all sessions goes further back.
MOST_SHOWN = 400
_WITHIN_DAYS = {0: "Today", 1: "Yesterday", 7: "Previous 7 days", 30: "Previous 30 days"}


@dataclass(frozen=True, slots=True)
class Sidebar:
    groups: list[tuple[str, list[Listed]]]
    # How many to ask for to see older ones. None if there are none, or no more will be shown.
    more: int | None


def read_sidebar(member: Member, shown: int = STEP) -> Sidebar:
    latest = first_listed(member, shown + 1)
    listed = as_listed(member, latest[:shown])
    today = timezone.localdate()
    groups = groupby(listed, lambda row: _heading(row, today))
    more = min(shown + STEP, MOST_SHOWN) if shown < min(len(latest), MOST_SHOWN) else None
    return Sidebar([(heading, list(rows)) for heading, rows in groups], more)


def _heading(row: Listed, today: date) -> str:
    if row.pinned:
        return "Pinned"
    day = timezone.localdate(row.session.last_message_at)
    recent = (name for days, name in _WITHIN_DAYS.items() if (today - day).days <= days)
    return next(recent, f"{day:%B}" if day.year == today.year else str(day.year))
