"""Taking up the work of a turn that failed or was cut short, in a new turn."""

from agents import sql
from agents.context import texts
from agents.kernel.change import Change
from agents.kernel.mailbox import root_frame
from agents.kernel.messages import add_message
from agents.kernel.turns import start_turn
from agents.models import Message, Outcome, Turn
from signoff.errors import Conflict

_UNFINISHED = (Outcome.FAILED, Outcome.MAX_ROUNDS, Outcome.TRUNCATED)


def why_not_retryable(turn: Turn) -> str:
    """Empty if it can be retried, for as long as it is the session's latest."""
    if turn.outcome not in _UNFINISHED:
        return "Only a turn that failed, ran out of rounds or was cut off can be retried."
    if turn.origin == Turn.Origin.SHELL:
        return "A command line is not retried. Send it again."
    return "This turn is a copy from another session. Send a message." if turn.copy_of else ""


def retry_turn(change: Change, turn: Turn) -> Turn:
    """Nothing is replayed: the model goes on from the history, which holds every call's result."""
    if detail := why_not_retryable(turn):
        raise Conflict("not_retryable", detail)
    root = root_frame(change)
    if root.turn_id != turn.id:
        raise Conflict("not_latest", "Another turn has started since. Send a message instead.")
    retry = Turn(
        session=change.session,
        actor=turn.actor,
        continues=turn.continues or turn.id,
        doubts=turn.doubts,
        output_schema=turn.output_schema,
        context=turn.context,
        caller_tools=turn.caller_tools,
        created_at=change.now,
    )
    start_turn(change, root, retry)
    position = sql.next_position(root.id)
    add_message(change, root, position, Message.Role.NOTE, kind="retry", text=texts.RETRY)
    return retry
