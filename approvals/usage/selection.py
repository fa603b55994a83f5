"""Whose usage is asked for, over which days, and whether the member may see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from uuid import UUID

from django.utils import timezone

from approvals.budgets.ledger import day_of
from signoff.accounts.models import Member, User
from signoff.errors import Forbidden, Invalid
from signoff.text import clean_text

LONGEST_PERIOD_DAYS = 366
DEFAULT_PERIOD = "30d"
PERIODS = {
    "7d": "7 days",
    "30d": "30 days",
    "90d": "90 days",
    "month": "This month",
    "last-month": "Last month",
}


@dataclass(frozen=True, slots=True)
class Selection:
    team_id: UUID
    # Days in UTC, as the budgets' are. Both are included.
    since: date
    until: date
    # The preset that gave those days, or "".
    period: str
    filters: Mapping[str, str]

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(n) for n in range((self.until - self.since).days + 1)]


def select(member: Member, query: Mapping[str, str], dimensions: Sequence[str]) -> Selection:
    """Admins and auditors see the team's usage, and everyone else their own."""
    filters = {name: text for name in dimensions if (text := _given(query, name))}
    if "user" in filters:
        filters["user"] = User.normalize_username(filters["user"]).lower()
    own = member.user.username
    if not member.oversees and filters.setdefault("user", own) != own:
        raise Forbidden("auditors_only", "Only admins and auditors may see other people's usage.")
    return Selection(member.team_id, *_period(query), filters)


def choose(query: Mapping[str, str], name: str, choices: Sequence[str], default: str) -> str:
    choice = _given(query, name).lower() or default
    if choice not in choices:
        raise _invalid(name, f"Use {', '.join(choices[:-1])} or {choices[-1]}.")
    return choice


def _period(query: Mapping[str, str]) -> tuple[date, date, str]:
    today = day_of(timezone.now())
    since, until = _day(query, "since"), _day(query, "until")
    if not (since or until):
        period = choose(query, "period", list(PERIODS), DEFAULT_PERIOD)
        return *_preset(period, today), period
    until = until or today
    since = since or until - timedelta(29)
    if since > until:
        raise _invalid("since", f"The first day, {since}, is after the last, {until}.")
    if (until - since).days >= LONGEST_PERIOD_DAYS:
        raise _invalid("since", f"A period has at most {LONGEST_PERIOD_DAYS} days.")
    return since, until, ""


def _preset(period: str, today: date) -> tuple[date, date]:
    if period.endswith("d"):
        return today - timedelta(int(period[:-1]) - 1), today
    last = today if period == "month" else today - timedelta(today.day)
    return last.replace(day=1), last


def _day(query: Mapping[str, str], name: str) -> date | None:
    if not (text := _given(query, name)):
        return None
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if day.year < 1970:
        raise _invalid(name, "Write a day from 1970 on, like 2026-03-31.")
    return day


def _given(query: Mapping[str, str], name: str) -> str:
    return clean_text(query.get(name, "")).strip()


def _invalid(name: str, advice: str) -> Invalid:
    return Invalid("invalid_parameter", f"{name}: {advice}", field=name)
