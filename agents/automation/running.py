"""A run's start and its end. Each is one transaction with the turn's own, under the row's lock."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from agents.actions import start_session
from agents.automation import records
from agents.automation.access import locked
from agents.automation.models import Automation, Kind, Notify, Run
from agents.automation.notifying import tell
from agents.extras.provenance import Provenance
from agents.kernel.change import Change, open_change
from agents.kernel.gate import gate
from agents.kernel.mailbox import root_frame
from agents.kernel.session_updates import note_untrusted
from agents.kernel.turns import start_turn
from agents.models import Call, EventType, Mail, Outcome, Task, Turn
from agents.skills.prompting import kind_of
from signoff.accounts.models import Member, User
from signoff.audit import trail
from signoff.db.rows import Statement

FAILURES_BEFORE_PAUSE = 3
# The kind of the message that holds a trigger's payload.
PAYLOAD_KIND = "payload"
_SOURCES = frozenset(Kind.values)
_CAUSES = {
    Outcome.REFUSED: "The model refused.",
    Outcome.TRUNCATED: "The answer was cut off.",
    Outcome.MAX_ROUNDS: "The agent ran out of rounds.",
    Outcome.LOOPING: "The agent was stuck in a loop.",
    Outcome.TIMED_OUT: "Its tasks were not done by the deadline.",
}


def obstacle_to(row: Automation) -> str:
    """Why it cannot run until somebody does something, if it cannot."""
    member, owner = _owner(row), row.owner.username
    if member is None:
        return f"Its owner, {owner}, is no longer in the team."
    if not member.user.is_active:
        return f"The account of its owner, {owner}, was deactivated."
    if not member.may_act:
        return f"Its owner, {owner}, is now an auditor, and cannot run agents."
    if row.agent.retired:
        return f"Its agent, {row.agent.name}, was removed."
    if row.profile and row.profile not in gate().profiles(row.team_id):
        return f"Its profile, {row.profile}, was removed."
    return ""


def is_at_work(schedule: Automation) -> bool:
    """A run that timed out has ended, but its tasks go on."""
    last = schedule.runs.exclude(turn_id=None).order_by("id").last()
    tasks = Task.objects.filter(status=Task.Status.RUNNING)
    is_open = schedule.runs.filter(status=Run.Status.RUNNING).exists()
    return is_open or (last is not None and tasks.filter(turn=last.turn_id).exists())


def start_run(run: Run, *, payload: str = "", actor: User | None = None) -> Run:
    """The caller has found no obstacle. It locks the audit head, so call it last."""
    row, keep = run.automation, run.automation.keep_for_seconds
    member = _owner(row)
    assert member is not None
    local = run.created_at.astimezone(row.owner.zone)
    expires_at = run.created_at + timedelta(seconds=keep) if keep else None
    session = start_session(
        member,
        row.agent.name,
        title=f"{row.name}, {local.day} {local:%b %H:%M}",
        unattended=True,
        profile=row.profile,
        provenance=Provenance(source=row.kind, label=row.label, expires_at=expires_at),
    )
    turn = Turn(session=session, actor=row.owner, origin=row.kind)
    run.session_id, run.turn_id = session.id, turn.id
    run.save(force_insert=True)
    kind = "" if row.by_agent else kind_of(row.team_id, row.owner_id, row.prompt)
    # The payload is a message of its own, so that no card quotes it as what the owner asked for.
    texts = [(kind, row.prompt), *([(PAYLOAD_KIND, payload)] if payload else [])]
    _begin(turn, texts, [*row.untrusted, *([row.kind] if payload else [])])
    facts = {"agent": row.agent.name, "cause": run.cause, "session": session.id}
    trail.append(records.entry(row, "ran", actor, **facts))
    return run


def settle_runs(change: Change) -> None:
    """An event listener. It makes no query for any other session."""
    if change.session.source not in _SOURCES:
        return
    ended = [event.turn_id for event in change.events if event.type == EventType.TURN_ENDED]
    run = Run.objects.filter(turn_id__in=ended, status=Run.Status.RUNNING).first()
    if run is None or run.turn_id is None or (row := locked(run.automation_id)) is None:
        return
    if expires_at := change.session.expires_at:  # However long the run took, there is time to read.
        change.update(change.session, expires_at=change.now + (expires_at - run.created_at))
    run.automation, run.ended_at = row, change.now
    run.status, run.note = _verdict(change.session.turns.get(id=run.turn_id))
    run.save(update_fields=["status", "note", "ended_at"])
    change.at_commit(*_count_outcome(run))


def suspend(row: Automation, reason: str) -> list[Statement]:
    """Signoff's own pause, which no person asked for. Returns the audit trail's part."""
    row.pause_reason, row.due_at = reason, None
    row.store("pause_reason", "due_at")
    tell(row, "was paused", f"{reason}\nIt runs again once it is resumed.", is_alarm=True)
    return records.entry(row, "suspended", None, reason=reason)


def record_without_session(run: Run, status: Run.Status, note: str) -> Run:
    run.status, run.note, run.ended_at = status, note, timezone.now()
    run.session_id = run.turn_id = None
    run.save(force_insert=True)
    return run


def _count_outcome(run: Run) -> list[Statement]:
    """Tell the owner, and pause a schedule that keeps failing. Returns the audit trail's part."""
    row, failed = run.automation, run.status == Run.Status.FAILED
    if run.status == Run.Status.CANCELLED:
        return []
    row.failures_in_a_row = row.failures_in_a_row + 1 if failed else 0
    row.store("failures_in_a_row")
    if row.due_at and row.failures_in_a_row >= FAILURES_BEFORE_PAUSE:
        return suspend(row, f"It failed {row.failures_in_a_row} times in a row. {run.note}")
    # A trigger is not paused, since deliveries would be lost. Nor may it flood a mailbox.
    if row.notify == Notify.ALWAYS or (failed and (row.is_schedule or row.failures_in_a_row == 1)):
        tell(row, "failed" if failed else "has a result", run.note, turn_id=run.turn_id)
    return []


def _owner(row: Automation) -> Member | None:
    return Member.objects.select_related("user").filter(team=row.team_id, user=row.owner_id).first()


def _begin(turn: Turn, texts: Sequence[tuple[str, str]], untrusted: Sequence[str]) -> None:
    with open_change(turn.session_id, "post_message") as change:
        for source in untrusted:
            note_untrusted(change, source)
        mail = [
            Mail(session=change.session, actor=turn.actor, kind=kind, text=text)
            for kind, text in texts
        ]
        start_turn(change, root_frame(change), turn, mail)


def _verdict(turn: Turn) -> tuple[Run.Status, str]:
    """Admins read the note, so it quotes nothing from the session."""
    if turn.outcome == Outcome.CANCELLED:
        return Run.Status.CANCELLED, ""
    if turn.outcome != Outcome.COMPLETED:
        code = (turn.error or {}).get("code", turn.outcome)
        return Run.Status.FAILED, _CAUSES.get(Outcome(turn.outcome), f"The error was {code}.")
    unrun = (Call.Status.DENIED, Call.Status.REJECTED)
    count = Call.objects.filter(turn=turn, status__in=unrun).count()
    calls = "1 call was" if count == 1 else f"{count} calls were"
    return Run.Status.SUCCEEDED, f"{calls} not allowed to run." if count else ""
