"""A turn's life: queued, running, waiting, ended."""

from collections.abc import Sequence

from django.conf import settings

from agents import sql
from agents.kernel.change import Change
from agents.kernel.endings import Ending
from agents.kernel.messages import add_mail
from agents.kernel.typed_lines import request_typed_call
from agents.models import EventType, Frame, Mail, Outcome, Turn
from agents.shapes import WaitData, show_mail, show_turn, show_turns
from agents.usage import no_usage
from signoff.accounts.models import User


def queue_turn(change: Change, turn: Turn) -> None:
    change.insert(turn)
    change.emit(EventType.TURN_QUEUED, show_turn(turn, no_usage()), turn=turn.id)


def queue_mail(change: Change, mail: Mail, turn: Turn | None) -> None:
    """Leave mail for a turn, or move it there."""
    if mail._state.adding:
        mail.turn = turn
        change.insert(mail)
    else:
        change.update(mail, turn=turn)
    change.emit(EventType.MESSAGE_QUEUED, show_mail(mail), turn=mail.turn_id)


def start_turn(change: Change, root: Frame, turn: Turn, unstored: Sequence[Mail] = ()) -> None:
    """The turn's own input enters the history here, so that it is never left over as unread."""
    position, mailbox = sql.next_position(root.id), [*sql.unread_mail(turn), *unstored]
    if turn._state.adding:
        turn.status, turn.started_at = Turn.Status.RUNNING, change.now
        change.insert(turn)
    else:
        change.update(turn, status=Turn.Status.RUNNING, started_at=change.now)
    change.update(root, turn=turn, status=Frame.Status.RUNNING, ready=True, crashes=0)
    change.emit(EventType.TURN_STARTED, show_turn(turn, no_usage()), turn=turn.id, frame=root.id)
    inputs = add_mail(change, root, position, mailbox)
    if turn.origin == Turn.Origin.SHELL:
        request_typed_call(change, root, inputs)
    change.wake(root.runner_id)


def mark_waiting(change: Change, turn: Turn, waits: list[WaitData]) -> None:
    if turn.status == Turn.Status.RUNNING or waits != turn.waiting_for:
        _set_status(change, turn, Turn.Status.WAITING, EventType.TURN_WAITING, waits)


def resume_frame(change: Change, frame: Frame) -> None:
    """What the frame waited for has happened. Its siblings are not disturbed."""
    change.update(frame, ready=True, waits_until=None)
    change.wake(frame.runner_id)
    if frame.runner_id == frame.session_id:
        turn = sql.open_turn(frame.session_id)
        if turn and turn.status == Turn.Status.WAITING:
            _set_status(change, turn, Turn.Status.RUNNING, EventType.TURN_RESUMED)


def end_turn(change: Change, root: Frame, turn: Turn, ending: Ending) -> None:
    """End a queued turn, or an open one whose frames have no work left. Start the next."""
    was_open = turn.status in Turn.OPEN
    assert was_open or turn.status == Turn.Status.QUEUED
    change.update(
        turn,
        status=Turn.Status.ENDED,
        outcome=ending.outcome,
        output=ending.output or "",
        structured_output=ending.structured_output,
        error=ending.error,
        waiting_for=None,
        ended_at=change.now,
    )
    frame_id = root.id if was_open else None
    change.emit(EventType.TURN_ENDED, show_turns([turn])[0], turn=turn.id, frame=frame_id)
    _pass_on_unread_mail(change, turn)
    if was_open:
        following = sql.next_queued_turn(turn.session_id)
        change.update(root, status=Frame.Status.IDLE, ready=False, waits_until=None)
        if following:
            start_turn(change, root, following)
        change.wake(root.runner_id)


def _pass_on_unread_mail(change: Change, turn: Turn) -> None:
    left = [mail for mail in sql.unread_mail(turn) if mail.turn_id]
    if not left:
        return
    successor = None
    if any(mail.task_id is None for mail in left):
        successor = Turn(session=change.session, actor=turn.actor)
    # A stopped agent stays stopped, and a goal starts its own turns.
    elif turn.outcome != Outcome.CANCELLED and not turn.goal_id:
        successor = Turn(
            session=change.session, actor=turn.actor, origin=Turn.Origin.TASK, chain=turn.chain + 1
        )
    if successor and check_chain(change, successor):
        successor.created_at = left[0].created_at  # Ahead of the turns that were queued later.
        queue_turn(change, successor)
    else:
        successor = None
    for mail in left:
        queue_mail(change, mail, successor)


def check_chain(change: Change, turn: Turn) -> bool:
    """False, with a notice, if tasks have started too many turns in a row."""
    limit = settings.LIMITS.self_started_turns
    if turn.chain <= limit:
        return True
    message = (
        f"Tasks have started {limit} turns in a row. "
        "This result will be read when you next send a message."
    )
    change.emit(EventType.NOTICE, {"code": "chain_limit", "message": message})
    return False


def _set_status(
    change: Change,
    turn: Turn,
    status: Turn.Status,
    event: EventType,
    waits: list[WaitData] | None = None,
) -> None:
    turn.actor = sql.get(User, turn.actor_id)
    change.update(turn, status=status, waiting_for=waits)
    change.emit(event, show_turns([turn])[0], turn=turn.id, frame=turn.session_id)
