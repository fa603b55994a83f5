"""The sessions that a person can read, with the latest message first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from agents.access import readable_by, sessions_of, shared_ids
from agents.listing.excerpts import Excerpt
from agents.listing.models import Placement
from agents.models import Frame, Session
from signoff.accounts.models import Member
from signoff.errors import Invalid

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(slots=True)
class Listed:
    session: Session
    pinned: bool = False
    archived: bool = False
    # "running" or "waiting" while it has a turn or a task under way.
    status: str = ""
    excerpt: Excerpt | None = None


def listed_for(
    member: Member, *, pinned: bool | None = None, archived: bool | None = None
) -> QuerySet[Session]:
    return _listed(member, sessions_of(member), pinned, archived)


def first_listed(member: Member, count: int) -> list[Session]:
    """Pinned ones first, and none that is archived.

    Every page shows these, so it takes a person's latest from an index instead of sorting all.
    """
    own = Session.objects.filter(team=member.team_id, owner=member.user_id, deleted=False)
    latest = Session.objects.filter(id__in=_listed(member, own, None, False).values("id")[:count])
    pins = Placement.objects.filter(member=member.id, archived_up_to=None).values("session")
    ids = latest.values("id").union(pins, *shared_ids(member), all=True)
    few = Session.objects.filter(readable_by(member), id__in=ids).select_related("agent", "owner")
    order = (is_pinned(member).desc(), "-last_message_at", "-id")
    return list(_listed(member, few, None, False).order_by(*order)[:count])


def _listed(
    member: Member, among: QuerySet[Session], pinned: bool | None, archived: bool | None
) -> QuerySet[Session]:
    """Short-lived ones are in no list. Their schedule's or trigger's page leads to them."""
    lasting = among.filter(expires_at=None)
    sessions = lasting.defer("scratchpad", "plan").order_by("-last_message_at", "-id")
    for wanted, placed in ((pinned, is_pinned(member)), (archived, _is_archived(member))):
        if wanted is not None:
            sessions = sessions.filter(placed if wanted else ~placed)
    return sessions


def as_listed(member: Member, sessions: Sequence[Session]) -> list[Listed]:
    at_work = Frame.objects.filter(session=OuterRef("id"), status=Frame.Status.RUNNING)
    status = Case(
        When(Exists(at_work.filter(ready=True)), Value("running")),
        When(Exists(at_work), Value("waiting")),
        default=Value(""),
    )
    rows = Session.objects.filter(id__in=[session.id for session in sessions])
    facts = rows.values_list("id", is_pinned(member), _is_archived(member), status)
    by_id = {id: rest for id, *rest in facts}
    return [Listed(session, *by_id.get(session.id, ())) for session in sessions]


def is_pinned(member: Member) -> Exists:
    return Exists(_placement(member).filter(archived_up_to=None))


def cursor_of(session: Session) -> str:
    return f"{(session.last_message_at - _EPOCH) // _MICROSECOND}.{session.id.hex}"


def after(sessions: QuerySet[Session], cursor: str) -> QuerySet[Session]:
    if not cursor:
        return sessions
    try:
        microseconds, digits = cursor.split(".")
        at, id = _EPOCH + int(microseconds) * _MICROSECOND, UUID(digits)
    except (ValueError, OverflowError):
        detail = "cursor: This is not a cursor. Follow the list's `next` link as it is."
        raise Invalid("invalid_parameter", detail, field="cursor") from None
    return sessions.filter(Q(last_message_at__lt=at) | Q(last_message_at=at, id__lt=id))


def _is_archived(member: Member) -> Exists:
    return Exists(_placement(member).filter(archived_up_to=OuterRef("last_message_at")))


def _placement(member: Member) -> QuerySet[Placement]:
    return Placement.objects.filter(member=member.id, session=OuterRef("id"))
