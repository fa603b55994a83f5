"""Deleting a session, whatever it is doing.

One short transaction makes it vanish, and ``shredding`` then removes its rows. The audit trail, and
with it every receipt, is left as it is. So are the ledger that budgets and usage go by, and the
files in workspaces.
"""

from functools import partial
from uuid import UUID

from django.db.models import F

from agents.access import require_owner
from agents.attachments.forgetting import forget_unless_used
from agents.deleting.shredding import shred
from agents.events.pushes import SESSIONS
from agents.goals.models import Reason
from agents.goals.standing import current_goal, pause
from agents.kernel.cancelling import cancel_everything
from agents.kernel.change import Change, open_change
from agents.kernel.gate import gate
from agents.kernel.tasks import running_tasks
from agents.models import Session, Turn
from signoff.accounts.models import Member, User
from signoff.audit import trail
from signoff.db.batches import repeat_for
from signoff.errors import Conflict
from signoff.idempotency.attempts import forget_answers_about

_TRIES = 5
# A chore removes what is left after this.
_SHREDDING_SECONDS = 1


def delete_own_session(member: Member, session: Session) -> None:
    require_owner(member, session)
    delete_session(session.id, by=member.user)


def delete_session(session_id: UUID, *, by: User | None, reason: str = "") -> None:
    """It checks no permission. Without ``by``, the trail names the operator.

    The work is stopped in a transaction of its own, since event listeners read the rows that they
    report on. A worker that still holds a lease finds the session gone at its next write.
    """
    unsent: set[str] = set()
    for _ in range(_TRIES):
        with open_change(session_id, "cancel_turn") as change:
            for files in change.session.mailbox.values_list("attachments", flat=True):
                unsent.update(file["id"] for file in files or ())
            if (goal := current_goal(change)) and goal.is_active:
                pause(change, goal, Reason.CANCELLED)
            cancel_everything(change)
        with open_change(session_id, "delete_session") as change:
            if not _is_at_work(change):  # A message may have come in between.
                mark_deleted(change, by, reason)
                change.after_commit(partial(forget_unless_used, unsent))
                break
    else:
        raise Conflict("session_busy", "Messages keep arriving in this session. Stop them first.")
    repeat_for(_SHREDDING_SECONDS, partial(shred, session_id))


def mark_deleted(change: Change, by: User | None, reason: str) -> None:
    """For a session that is not at work. ``reason`` is empty if its owner asked."""
    session = change.session
    facts = {
        "owner": session.owner.username,
        "agent": session.agent.name,
        "turns": session.turns.count(),
        "unknown_calls": gate().forget(change),
    } | ({"reason": reason} if reason else {})
    change.update(session, deleted=True)
    session.runners.update(holder="", lease_expires_at=None, due_at=None, lease=F("lease") + 1)
    session.shares.all().delete()
    forget_answers_about(session.id)
    entry = trail.statements(
        session.team_id, "session.deleted", facts, actor=by, subject=session.id, at=change.now
    )
    change.at_commit(*entry)
    change.after_commit(partial(SESSIONS.publish, session.id, {"gone": True}))


def _is_at_work(change: Change) -> bool:
    unended = change.session.turns.exclude(status=Turn.Status.ENDED)
    return unended.exists() or running_tasks(change).exists()
