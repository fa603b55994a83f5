"""What a team's retention periods reach, and when."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from typing_extensions import TypedDict

from agents.models import Session, Task, Turn
from approvals.models import Request
from approvals.retention.models import Period
from signoff.accounts.models import Team
from signoff.audit.erasing import erasable
from signoff.audit.models import Entry
from signoff.errors import Invalid
from signoff.formats.durations import DAY, parse_duration

SHORTEST_DAYS: dict[str, int] = {Period.Name.SESSIONS: 1, Period.Name.AUDIT: 30}
# A short-lived session that was kept by its work stays this long after it, to be read.
GRACE = timedelta(hours=1)
SOON = timedelta(days=7)


class ReachData(TypedDict):
    total: int
    """How many the team has."""
    now: int
    """How many of those the period would delete at once."""
    within_a_week: int
    """How many more would follow in seven days, if nobody used them."""


class FateData(TypedDict):
    deletes_at: str | None
    """If nothing more happens in the session. Null if it is kept for ever."""
    reason: str | None
    """`idle` for the team's period, or `expired` for a short-lived session."""


def idle_sessions(team_id: UUID, seconds: int, at: datetime) -> QuerySet[Session]:
    return _at_rest().filter(team=team_id, updated_at__lte=at - timedelta(seconds=seconds))


def expired_sessions(at: datetime) -> QuerySet[Session]:
    in_time = Q(updated_at__lte=F("expires_at"))
    return _at_rest().filter(in_time | Q(updated_at__lte=at - GRACE), expires_at__lte=at)


def audit_cutoff(seconds: int, at: datetime) -> datetime:
    """Whole days go together, since each erasure adds an entry of its own."""
    cutoff = at.astimezone(UTC) - timedelta(seconds=seconds)
    return cutoff.replace(hour=0, minute=0, second=0, microsecond=0)


def reach_of(team: Team, name: str, seconds: int) -> ReachData:
    def reached(at: datetime) -> QuerySet[Session] | QuerySet[Entry]:
        if name == Period.Name.SESSIONS:
            return idle_sessions(team.id, seconds, at)
        return erasable(team, Q(at__lt=audit_cutoff(seconds, at)))

    sessions = Session.objects.filter(team=team, deleted=False)
    total = (sessions if name == Period.Name.SESSIONS else erasable(team, Q())).count()
    now = timezone.now()
    due = reached(now).count()
    return ReachData(total=total, now=due, within_a_week=reached(now + SOON).count() - due)


def fate_of(session: Session) -> tuple[datetime, str] | None:
    """When and why it is deleted, if nothing more happens in it."""
    ends = []
    if expiry := session.expires_at:
        ends.append(
            (expiry if session.updated_at <= expiry else session.updated_at + GRACE, "expired")
        )
    if period := Period.objects.filter(team=session.team_id, name=Period.Name.SESSIONS).first():
        ends.append((session.updated_at + timedelta(seconds=period.keep_for_seconds), "idle"))
    return min(ends, default=None)


def checked_period(name: str, text: str) -> int:
    """In seconds."""
    if name not in SHORTEST_DAYS:
        raise Invalid("invalid_parameter", "name: Choose sessions or audit.", field="name")
    try:
        fault = check_length(name, seconds := parse_duration(text))
    except ValueError as error:
        fault = str(error)
    if fault:
        raise Invalid("invalid_parameter", f"keep_for: {fault}", field="keep_for")
    return seconds


def check_length(name: str, seconds: int) -> str:
    """What is wrong with the period, if anything."""
    if seconds >= (days := SHORTEST_DAYS[name]) * DAY:
        return ""
    return f'Must be at least {days} day{"s" * (days > 1)}. Give the unit, as in "90 days".'


def _at_rest() -> QuerySet[Session]:
    """An unknown outcome that nobody has checked keeps its session, like any other request."""
    unended = Turn.objects.filter(status__in=[Turn.Status.QUEUED, *Turn.OPEN])
    running = Task.objects.filter(status=Task.Status.RUNNING)
    pending = Request.objects.filter(status=Request.Status.PENDING)
    busy = (~Exists(rows.filter(session=OuterRef("id"))) for rows in (unended, running, pending))
    return Session.objects.filter(*busy, deleted=False)
