"""Rewinding a session. Each action has committed by the time it returns.

Files cannot be changed in a transaction, so they go first. After a crash, the same request finds
them done, reports them, and goes on with the conversation.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import transaction

from agents import sql
from agents.checkpoints.planning import Verdict
from agents.checkpoints.restoring import FileOutcome, forget_writes, restore, take_restored
from agents.kernel.cancelling import cancel_task
from agents.kernel.change import Change, open_change
from agents.models import EventType, Frame, Task, Turn
from agents.rewinding.marking import rewind_conversation
from agents.rewinding.points import Point
from agents.rewinding.previews import Preview, checked_point, preview_rewind
from agents.rewinding.shapes import RewoundData
from signoff.accounts.models import Member
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.errors import Conflict, Invalid, Problem

T = TypeVar("T")


def _in_words(facts: dict[str, Any]) -> str:
    turns, files = facts["turns"], facts["files"]
    deeds = [f"rewound {turns} turn{'s' * (turns > 1)}"] if turns else []
    deeds += [f"put back {files} file{'s' * (files > 1)}"] if files else []
    return f"{facts['who']} {' and '.join(deeds)} in a session"


WORDINGS = {"session.rewound": Wording(_in_words)}


@dataclass(frozen=True)
class Wishes:
    conversation: bool = True
    files: bool = False
    # Of the preview that was shown, if one was.
    digest: str = ""
    # By path, the state in which a file that someone changed may be overwritten.
    overwrite: Mapping[str, str] = field(default_factory=dict)


class Stale(Conflict):
    def __init__(self, what: str = "The session") -> None:
        detail = f"{what} has changed since the rewind was previewed. Look at it again."
        super().__init__("stale", detail)


def rewind(member: Member, turn: Turn, wishes: Wishes) -> tuple[Preview, Sequence[FileOutcome]]:
    """To before ``turn``. Return how things stood, and what became of each file."""
    preview = preview_rewind(member, turn)
    return preview, carry_out(member, preview, wishes, then=lambda outcomes: outcomes)


def carry_out(
    member: Member, preview: Preview, wishes: Wishes, then: Callable[[Sequence[FileOutcome]], T]
) -> T:
    """``then`` runs in the rewind's transaction, and undoes all but the files if it raises."""
    _check(preview, wishes)
    session_id, outcomes = preview.turn.session_id, [FileOutcome(plan) for plan in preview.files]
    if wishes.files and preview.files:
        outcomes = _restore_files(member, preview, wishes)
    if wishes.files:
        forget_writes(preview.unchanged)
    try:
        with transaction.atomic():
            with open_change(session_id, "update_session") as change:
                point = (
                    _point_as_previewed(change, member, preview) if wishes.conversation else None
                )
                if point:
                    rewind_conversation(change, point)
                _report(change, member, preview, outcomes, point)
            return then(outcomes)
    except Problem as problem:
        if any(outcome.done for outcome in outcomes):
            with open_change(session_id, "update_session") as change:
                _report(change, member, preview, outcomes, None)
            problem.detail += " The files were put back, but the conversation was not rewound."
        raise


def _check(preview: Preview, wishes: Wishes) -> None:
    if not (wishes.conversation or wishes.files):
        detail = "conversation: Rewind the conversation, the files, or both."
        raise Invalid("invalid_field", detail, field="conversation")
    if wishes.digest not in ("", preview.digest):
        raise Stale
    for plan in preview.files if wishes.files else ():
        consented_to = wishes.overwrite.get(plan.path, plan.state)
        if plan.verdict == Verdict.CONFLICT and consented_to != plan.state:
            raise Stale(plan.path)


def _restore_files(member: Member, preview: Preview, wishes: Wishes) -> list[FileOutcome]:
    with open_change(preview.turn.session_id, "update_session") as change:
        _point_as_previewed(change, member, preview)
        for task in preview.tasks if wishes.conversation else ():  # Or they would write on.
            cancel_task(change, sql.get(Task, task.id))
    return restore(member, preview.files, wishes.overwrite)


def _point_as_previewed(change: Change, member: Member, preview: Preview) -> Point:
    point = checked_point(member, change.session, preview.turn.id)
    if point.turn_ids != preview.turn_ids:
        raise Stale
    return point


def _report(
    change: Change,
    member: Member,
    preview: Preview,
    outcomes: Sequence[FileOutcome],
    point: Point | None,
) -> None:
    """``point`` is None if the conversation was left as it is."""
    restored = take_restored(preview.turn)
    if not (point or restored):
        return
    session = change.session
    data = RewoundData(
        before_turn=str(preview.turn.id),
        turns=[str(id) for id in point.turn_ids] if point else [],
        summaries=[str(summary.id) for summary in point.later_summaries] if point else [],
        restored=restored,
        files_left=sum(not outcome.done for outcome in outcomes),
        effects=len(preview.effect_ids),
        by=member.user.username,
    )
    change.update(sql.get(Frame, session.id), just_rewound=True)
    change.emit(EventType.SESSION_REWOUND, data)
    facts = {
        "before_turn": preview.turn.id,
        "turns": len(data["turns"]),
        "files": len(restored),
        "effects": data["effects"],
    }
    entry = trail.statements(
        session.team_id,
        "session.rewound",
        facts,
        actor=member.user,
        subject=session.id,
        at=change.now,
    )
    change.at_commit(*entry)
