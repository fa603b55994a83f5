"""A session at one instant. Applying the events after its ``seq`` gives any later snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any
from uuid import UUID

from django.db import connection
from django.db.models import Q
from typing_extensions import TypedDict

from agents import shapes
from agents.goals.shapes import GoalData, read_goal
from agents.kernel.gate import gate
from agents.models import Call, Frame, Message, Session, Summary
from agents.planning.shapes import PlanData, show_plan
from agents.sql import SessionGone
from signoff.api.hints import named


class SessionContents(TypedDict):
    session: shapes.SessionData
    turns: list[shapes.TurnData]
    frames: list[shapes.FrameData]
    messages: list[shapes.MessageData]
    calls: list[shapes.CallData]
    mailbox: list[shapes.MailData]
    tasks: list[shapes.TaskData]
    summaries: list[shapes.SummaryData]
    scratchpad: dict[str, str]
    plan: PlanData
    goal: GoalData | None
    approvals: list[Annotated[Any, named("Approval")]]
    questions: list[Annotated[Any, named("Question")]]
    unknowns: list[Annotated[Any, named("Unknown")]]
    top_ups: list[Annotated[Any, named("TopUp")]]


class SnapshotData(SessionContents):
    seq: int
    """Apply the events after this one to keep it current."""


def take_snapshot(session_id: UUID, turns: int) -> dict[str, Any]:
    """It holds the latest ``turns`` turns, and older ones that still have work under way."""
    with _one_instant():
        session = (
            Session.objects.select_related("agent", "owner")
            .filter(id=session_id, deleted=False)
            .first()
        )
        if session is None:
            raise SessionGone
        latest = list(session.turns.order_by("-id").values_list("id", flat=True)[:turns])
        at_work = session.frames.filter(status=Frame.Status.RUNNING).values_list("turn", flat=True)
        ids = {*latest, *filter(None, at_work)}
        chosen = session.turns.filter(id__in=ids).select_related("actor").order_by("id")
        frames = session.frames.filter(Q(turn__in=ids) | Q(depth=0)).order_by("depth", "id")
        messages = Message.objects.filter(turn__in=ids).select_related("author")
        summaries = Summary.objects.filter(frame__in=frames, applied_at__isnull=False)
        mailbox = session.mailbox.select_related("actor").order_by("id")
        return {
            "seq": session.last_seq,
            "session": shapes.show_sessions([session])[0],
            "turns": shapes.show_turns(list(chosen)),
            "frames": [shapes.show_frame(frame) for frame in frames],
            "messages": [shapes.show_message(m) for m in messages.order_by("frame", "position")],
            "calls": [
                shapes.show_call(c) for c in Call.objects.filter(turn__in=ids).order_by("id")
            ],
            "mailbox": [shapes.show_mail(mail) for mail in mailbox],
            "tasks": [
                shapes.show_task(t) for t in session.tasks.filter(turn__in=ids).order_by("id")
            ],
            "summaries": [shapes.show_summary(summary) for summary in summaries.order_by("id")],
            "scratchpad": session.scratchpad,
            "plan": show_plan(session),
            "goal": read_goal(session.goal_id),
            **gate().snapshot(ids),
        }


@contextmanager
def _one_instant() -> Iterator[None]:
    """Not ``atomic``, which on SQLite would hold up every writer."""
    begin = "BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
