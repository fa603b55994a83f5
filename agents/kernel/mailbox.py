"""Finding the turn that an input belongs to."""

from typing import Any, TypedDict, Unpack

from django.conf import settings

from agents import sql
from agents.kernel.change import Change
from agents.kernel.endings import CANCELLED
from agents.kernel.turns import (
    check_chain,
    end_turn,
    queue_mail,
    queue_turn,
    resume_frame,
    start_turn,
)
from agents.models import EventType, Frame, Mail, Message, Outcome, Task, Turn
from agents.shapes import show_mail
from signoff.errors import TooMany


class Extras(TypedDict, total=False):
    """What a message may bring for a whole turn. ``Turn`` has a field for each."""

    output_schema: dict[str, Any] | None
    context: str
    caller_tools: list[dict[str, Any]] | None


def root_frame(change: Change) -> Frame:
    return sql.get(Frame, change.session.id)


def deliver_message(change: Change, mail: Mail, *, steer: bool, **extras: Unpack[Extras]) -> Turn:
    current = sql.open_turn(change.session.id)
    if current:
        _check_room(change)
    # Extras belong to a turn, and nobody steers a turn that runs under another's authority.
    is_plain = all(value in (None, "") for value in extras.values())
    origin = Turn.Origin.SHELL if mail.kind == Message.Typed.SHELL else Turn.Origin.USER
    # A typed command line has a turn to itself, in which no model could read anything.
    may_join = current and steer and is_plain and Turn.Origin.SHELL not in (origin, current.origin)
    if current and may_join and current.actor_id == mail.actor_id:
        _join(change, mail, current)
        return current
    turn = Turn(
        session=change.session, actor=mail.actor, origin=origin, created_at=change.now, **extras
    )
    _begin(change, mail, turn, behind=current)
    return turn


def deliver_result(
    change: Change, task: Task, text: str, *, may_start_turn: bool, **fields: Any
) -> None:
    origin = task.turn
    mail = Mail(session=change.session, actor=origin.actor, task=task, text=text, **fields)
    mail.created_at = change.now  # Turns queue by this, so all go by the database's clock.
    current = sql.open_turn(change.session.id)
    if current and current.actor_id == origin.actor_id:
        _join(change, mail, current)
        return
    latest = root_frame(change).turn or origin
    turn = Turn(
        session=change.session,
        actor=origin.actor,
        origin=Turn.Origin.TASK,
        chain=latest.chain + 1,
        created_at=change.now,
    )
    # Whoever stops a turn that a task started does not want the next task to start another.
    stopped = latest.origin == Turn.Origin.TASK and latest.outcome == Outcome.CANCELLED
    # After a goal's task, it is for the goal to say whether a turn follows.
    if may_start_turn and not stopped and not origin.goal_id and check_chain(change, turn):
        _begin(change, mail, turn, behind=current)
    else:
        queue_mail(change, mail, None)


def withdraw_mail(change: Change, mail: Mail) -> None:
    """A queued turn that is left without input ends as cancelled."""
    change.emit(EventType.MESSAGE_WITHDRAWN, show_mail(mail), turn=mail.turn_id)
    turn = mail.turn
    mail.delete()
    if turn and turn.status == Turn.Status.QUEUED and not turn.mailbox.exists():
        end_turn(change, root_frame(change), turn, CANCELLED)


def _join(change: Change, mail: Mail, turn: Turn) -> None:
    """The root frame takes it at its next round. While it waits for a call, that is later."""
    queue_mail(change, mail, turn)
    root = root_frame(change)
    if root.waits_until:
        resume_frame(change, root)


def _begin(change: Change, mail: Mail, turn: Turn, *, behind: Turn | None) -> None:
    if behind:
        queue_turn(change, turn)
        queue_mail(change, mail, turn)
    else:
        start_turn(change, root_frame(change), turn, [mail])


def _check_room(change: Change) -> None:
    limit = settings.LIMITS.queued_messages
    if Mail.objects.filter(session=change.session.id, task=None).count() >= limit:
        raise TooMany(
            "too_many_queued_messages",
            f"A session holds at most {limit} queued messages. "
            "Wait for the agent to read them, or withdraw some.",
            retry_after_seconds=5,
        )
