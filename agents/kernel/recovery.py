"""Taking a lease. After a crash this settles what was under way, and the rest is the usual path."""

from uuid import UUID

from django.db.models import Q

from agents import sql
from agents.context import texts
from agents.kernel.calls import end_as_unknown
from agents.kernel.change import Change, open_change
from agents.kernel.drafts import drop_draft, report_retry
from agents.kernel.endings import failed
from agents.kernel.frames import end_compaction, end_frame
from agents.kernel.gate import gate
from agents.kernel.lease import expiry
from agents.kernel.messages import emit_call
from agents.models import Call, EventType, Frame, Runner, Session

MAX_CRASHES = 5


def claim(runner_id: UUID, holder: str, *, skip_locked: bool) -> Runner | None:
    """None if the runner has nothing due, or is someone else's."""
    runner = sql.find(Runner, runner_id)
    if runner is None:
        return None
    try:
        with open_change(runner.session_id, "claim", skip_locked=skip_locked) as change:
            runner = sql.lock_runner(runner_id)
            runner.session = change.session
            due_at = runner.lease_expires_at if runner.holder else runner.due_at
            # Our own name is there if an earlier try committed, though it reported an error.
            if runner.holder != holder and due_at and due_at <= change.now:
                _take(change, runner, holder)
    except Session.DoesNotExist:
        return None
    return runner if runner.holder == holder else None


def settle_interrupted(change: Change, runner_id: UUID) -> None:
    """For the streams and the calls that no process is running any more."""
    for frame in Frame.objects.filter(runner=runner_id, status=Frame.Status.RUNNING, ready=True):
        if frame.draft:
            model = frame.draft["model"]
            drop_draft(change, frame)
            report_retry(change, frame, "restart", "The server was restarted.", model, 0)
        running = frame.calls.filter(turn=frame.turn_id, status=Call.Status.RUNNING, deferred=False)
        for call in running.order_by("index"):
            gate().withdraw(change, frame, call)
            if call.repeatable:
                change.update(
                    call,
                    status=Call.Status.PENDING,
                    started_at=None,
                    output=None,
                    interrupted=call.changes,
                )
                emit_call(change, EventType.CALL_RETRYING, call)
            else:
                cause = texts.COMMAND_LOST if frame.runs_command else texts.SERVER_RESTARTED
                end_as_unknown(change, frame, call, cause)


def _take(change: Change, runner: Runner, holder: str) -> None:
    crashed = bool(runner.holder)
    change.update(
        runner,
        lease=runner.lease + 1,
        holder=holder,
        lease_expires_at=expiry(change.now),
        due_at=None,
    )
    if crashed:
        settle_interrupted(change, runner.id)
        _count_crash(change, runner.id)
        change.woken.discard(runner.id)


def _count_crash(change: Change, runner_id: UUID) -> None:
    """Work that kills each worker that takes it must not bring the service down in a loop."""
    at_work = Frame.objects.filter(Q(ready=True) | ~Q(compacting=""), runner=runner_id)
    for frame in at_work:
        change.update(frame, crashes=frame.crashes + 1)
    message = f"The server stopped {MAX_CRASHES} times at the same point in this work."
    for frame in at_work.filter(crashes__gte=MAX_CRASHES).order_by("depth"):
        if frame.status == Frame.Status.IDLE:
            end_compaction(change, frame, {"status": "failed", "message": message})
        else:
            top = Frame.objects.get(id=runner_id)
            end_frame(change, top, failed("worker_crashed", f"{message} See the server's log."))
            break
