"""The only ways in which an id from a user becomes a row. What is not theirs looks missing."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from agents.models import Agent, Call, Event, EventType, Session, Task, Turn
from agents.models.catalog import AGENT_REMOVED
from agents.sharing.models import UNSHARED, Access, Share
from signoff.accounts.models import Member
from signoff.errors import Conflict, Forbidden, NotFound
from signoff.ids import parse_id

Row = TypeVar("Row", bound=Model)


class _Unshared(NotFound):
    def __init__(self) -> None:
        super().__init__("session")
        self.code, self.detail = UNSHARED, "This session is no longer shared with you."


def agents_of(member: Member) -> QuerySet[Agent]:
    return Agent.objects.filter(team=member.team_id, retired=False).order_by("name")


def sessions_of(member: Member) -> QuerySet[Session]:
    """Those that they own or were let into. Any other is private, also from admins.

    It is a union, since ``OR`` would read through all the sessions of the team.
    """
    own = Session.objects.filter(team=member.team_id, owner=member.user_id).values("id")
    ids = own.union(*shared_ids(member), all=True)
    return Session.objects.filter(id__in=ids, deleted=False).select_related("agent", "owner")


def shared_ids(member: Member) -> list[QuerySet[Share, Any]]:
    """Of the sessions that are shared with them, and of those shared with their whole team."""
    shares = Share.objects.filter(team=member.team_id).values("session")
    return [shares.filter(member=member.id), shares.filter(member=None)]


def readable_by(member: Member, path: str = "") -> Q:
    """For finding one row, where ``sessions_of`` is for lists. ``path`` leads to its session."""
    shared = Exists(_shares_with(member).filter(session=OuterRef(f"{path}id")))
    own = Q(**{f"{path}owner": member.user_id})
    return Q(**{f"{path}team": member.team_id, f"{path}deleted": False}) & (own | Q(shared))


def access_session(member: Member, session_id: str | UUID) -> Session:
    sessions = Session.objects.filter(readable_by(member)).select_related("agent", "owner")
    wanted = parse_id(session_id, "session")
    if session := sessions.filter(id=wanted).first():
        return session
    raise _Unshared() if _was_shared(member, wanted) else NotFound("session")


def access_turn(member: Member, turn_id: str | UUID) -> Turn:
    turns = Turn.objects.filter(readable_by(member, "session__")).select_related("actor")
    return find(turns, turn_id, "turn")


def turns_of_others(member: Member, session: Session) -> QuerySet[Turn]:
    """Those that have not ended. Nobody changes the model that another's turn was sent to."""
    unended = session.turns.filter(status__in=[Turn.Status.QUEUED, *Turn.OPEN])
    return unended.exclude(actor=member.user_id)


def calls_of(member: Member) -> QuerySet[Call]:
    return Call.objects.filter(readable_by(member, "turn__session__"))


def access_call(member: Member, call_id: str | UUID) -> Call:
    return find(calls_of(member), call_id, "call")


def access_task(member: Member, task_id: str | UUID) -> Task:
    return find(Task.objects.filter(readable_by(member, "session__")), task_id, "task")


def owns(member: Member, session: Session) -> bool:
    return session.owner_id == member.user_id


def takes_part(member: Member, session: Session) -> bool:
    """Whether they may write in it. An auditor never may, however it was shared."""
    return member.may_act and (
        owns(member, session)
        or _shares_with(member).filter(session=session, access=Access.TAKE_PART).exists()
    )


def require_may_act(member: Member) -> None:
    if not member.may_act:
        raise Forbidden("read_only", "Auditors can read, but cannot run agents or decide.")


def require_part(member: Member, session: Session) -> None:
    require_may_act(member)
    if not takes_part(member, session):
        owner = session.owner.display_name
        raise Forbidden("read_only", f"You can only read this session. {owner} can change that.")


def require_owner(member: Member, session: Session) -> None:
    if not owns(member, session):
        owner = session.owner.display_name
        raise Forbidden("not_owner", f"Only {owner}, who owns this session, can do that.")


def require_agent(session: Session) -> None:
    """For whatever would start a turn."""
    if session.agent.retired:
        raise Conflict("agent_removed", AGENT_REMOVED.format(name=session.agent.name))


def require_own_work(member: Member, turn: Turn) -> None:
    """To stop a turn or its tasks. The owner may stop anybody's."""
    if turn.actor_id != member.user_id and not owns(member, turn.session):
        detail = f"Only {turn.actor.display_name} or the session's owner can stop this."
        raise Forbidden("not_yours", detail)


def find(visible: QuerySet[Row], row_id: str | UUID, what: str) -> Row:
    row = visible.filter(pk=parse_id(row_id, what)).first()
    if row is None:
        raise NotFound(what)
    return row


def _shares_with(member: Member) -> QuerySet[Share]:
    return Share.objects.filter(Q(member=member.id) | Q(member=None))


def _was_shared(member: Member, session_id: UUID) -> bool:
    events = Event.objects.filter(session=session_id, session__team=member.team_id)
    notices = events.filter(type=EventType.NOTICE).values_list("data", flat=True)
    return any(n["code"] == UNSHARED and n["user"] in (None, member.user.username) for n in notices)
