"""Deleting a session, whatever it is doing.

The audit trail, and with it every receipt, is left as it is. So are the ledger that budgets and
usage go by, and the files in workspaces.
"""

from functools import partial
from uuid import UUID

from agents.access import require_owner
from agents.attachments.access import attached_in
from agents.attachments.forgetting import forget_unless_used
from agents.feeds import SESSIONS
from agents.kernel.cancelling import cancel_everything
from agents.kernel.change import Change, open_change
from agents.kernel.gate import gate
from agents.kernel.tasks import running_tasks
from agents.models import Session, Turn
from signoff.accounts.models import Member, User
from signoff.audit import trail
from signoff.errors import Conflict

_TRIES = 5


def delete_own_session(member: Member, session: Session) -> None:
    require_owner(member, session)
    delete_session(session.id, by=member.user)


def delete_session(session_id: UUID, *, by: User | None) -> None:
    """It checks no permission. Without ``by``, the trail names the operator.

    The work is stopped in a transaction of its own, since event listeners read the rows that they
    report on. A worker that still holds a lease finds the session gone at its next write.
    """
    attached: set[str] = set()
    for _ in range(_TRIES):
        with open_change(session_id, "cancel_turn") as change:
            attached.update(attached_in(change.session))
            cancel_everything(change)
        with open_change(session_id, "delete_session") as change:
            if not _is_at_work(change):  # A message may have come in between.
                _remove(change, by)
                change.after_commit(partial(forget_unless_used, attached))
                return
    raise Conflict("session_busy", "Messages keep arriving in this session. Stop them first.")


def _is_at_work(change: Change) -> bool:
    unended = change.session.turns.exclude(status=Turn.Status.ENDED)
    return unended.exists() or running_tasks(change).exists()


def _remove(change: Change, by: User | None) -> None:
    session = change.session
    facts = {
        "owner": session.owner.username,
        "agent": session.agent.name,
        "turns": session.turns.count(),
        "unknown_calls": gate().forget(change),
    }
    Session.objects.filter(id=session.id).delete()
    entry = trail.statements(
        session.team_id, "session.deleted", facts, actor=by, subject=session.id, at=change.now
    )
    change.at_commit(*entry)
    change.after_commit(partial(SESSIONS.publish, session.id, {"gone": True}))
