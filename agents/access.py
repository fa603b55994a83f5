"""The only ways in which an id from a user becomes a row. What is not theirs looks missing."""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet

from agents.models import Agent, Session, Task, Turn
from signoff.accounts.models import Member
from signoff.errors import NotFound
from signoff.ids import parse_id

Row = TypeVar("Row", bound=Model)


def agents_of(member: Member) -> QuerySet[Agent]:
    return Agent.objects.filter(team=member.team_id, retired=False).order_by("name")


def sessions_of(member: Member) -> QuerySet[Session]:
    """A session is private to its owner, also from admins."""
    sessions = Session.objects.filter(team=member.team_id, owner=member.user_id)
    return sessions.select_related("agent", "owner")


def access_session(member: Member, session_id: str | UUID) -> Session:
    return find(sessions_of(member), session_id, "session")


def access_turn(member: Member, turn_id: str | UUID) -> Turn:
    turns = Turn.objects.filter(session__in=sessions_of(member)).select_related("actor")
    return find(turns, turn_id, "turn")


def access_task(member: Member, task_id: str | UUID) -> Task:
    return find(Task.objects.filter(session__in=sessions_of(member)), task_id, "task")


def find(visible: QuerySet[Row], row_id: str | UUID, what: str) -> Row:
    row = visible.filter(pk=parse_id(row_id, what)).first()
    if row is None:
        raise NotFound(what)
    return row
