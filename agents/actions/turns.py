"""Stopping or retrying work, and answering a call that the caller has run."""

from django.conf import settings

from agents import sql
from agents.access import require_agent, require_own_work, require_part
from agents.kernel import cancelling, handover, retrying
from agents.kernel.change import open_change
from agents.models import Call, Task, Turn
from signoff.accounts.access import require_operator
from signoff.accounts.models import Member, User
from signoff.audit.trail import record
from signoff.errors import Conflict, Forbidden, TooLarge
from signoff.text import clean_text


def cancel_turn(member: Member, turn: Turn) -> None:
    """Cancelling twice, or too late, does no harm."""
    require_own_work(member, turn)
    _cancel_turn(turn)


def cancel_as_operator(operator: User, turn: Turn) -> None:
    require_operator(operator)
    _cancel_turn(turn)
    content = {"username": turn.actor.username, "session": turn.session_id}
    record(
        turn.session.team_id, "turn.cancelled_by_operator", content, actor=operator, subject=turn.id
    )


def cancel_task(member: Member, task: Task) -> None:
    require_own_work(member, task.turn)
    with open_change(task.session_id, "cancel_task") as change:
        cancelling.cancel_task(change, Task.objects.get(id=task.id))


def retry_turn(member: Member, turn: Turn) -> Turn:
    """A new turn goes on with the work of the session's last one, which did not finish it."""
    require_part(member, turn.session)
    if turn.actor_id != member.user_id:
        detail = f"Only {turn.actor.display_name}, whose turn it was, can retry it."
        raise Forbidden("not_yours", detail)
    require_agent(turn.session)
    with open_change(turn.session_id, "retry_turn") as change:
        require_part(member, turn.session)  # Again under the lock: a share may just have gone.
        return retrying.retry_turn(change, Turn.objects.get(id=turn.id))


def post_result(member: Member, call: Call, text: str, *, failed: bool = False) -> Call:
    """For a call that the caller has run. With ``failed``, the text is its error."""
    turn, text = call.turn, clean_text(text)
    if turn.actor_id != member.user_id:
        detail = f"Only {turn.actor.display_name}, whose turn it is, can post this call's result."
        raise Forbidden("not_yours", detail)
    if not call.by_caller:
        raise Conflict("not_run_by_caller", "Signoff runs this call itself.")
    if len(text.encode()) > (limit := settings.LIMITS.message_bytes):
        field = "error" if failed else "result"
        detail = f"{field}: It may be at most {limit:,} bytes. Post a shorter one."
        raise TooLarge("result_too_large", detail, field=field)
    with open_change(turn.session_id, "post_result") as change:
        require_part(member, change.session)
        call, change.via = sql.get(Call, call.id), member.via
        handover.take_result(change, call, text, failed=failed)
    return call


def _cancel_turn(turn: Turn) -> None:
    with open_change(turn.session_id, "cancel_turn") as change:
        cancelling.cancel_turn(change, Turn.objects.get(id=turn.id))
