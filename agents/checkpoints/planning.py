"""What it would take to put the files back as they were before a turn. Nothing here writes."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from itertools import pairwise
from uuid import UUID

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from agents.checkpoints.models import Checkpoint
from agents.checkpoints.states import NO_FILE, Sight, look
from agents.models import Call, Event, EventType, Turn
from agents.workspaces.actions import workspace_for
from agents.workspaces.paths import SHARED, split
from agents.workspaces.places import Workspace
from signoff.accounts.models import Member
from signoff.errors import Problem

ELSEWHERE = "It is in someone else's workspace."
NOT_KEPT = "No copy of it is kept: it was too large, or newer copies needed the room."
CHANGED_SINCE = "It was changed after the agent last wrote it."
DELETED_SINCE = "It was deleted or moved after the agent last wrote it."
CHANGED_BETWEEN = "It was also changed by a person or a command, between two of the agent's writes."


class Verdict(StrEnum):
    RESTORE = "restore"
    DELETE = "delete"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    NOT_KEPT = "not_kept"
    NOT_WRITABLE = "not_writable"


@dataclass(frozen=True)
class FilePlan:
    path: str
    # Oldest first.
    writes: list[Checkpoint] = field(repr=False)
    verdict: Verdict
    # A sentence for people, unless the file can simply be put back, or is back already.
    reason: str = ""
    # None for a file that the member may not change, which is not looked at.
    sight: Sight | None = None

    @property
    def existed(self) -> bool:
        """If not, going back means deleting it."""
        return self.writes[0].before != NO_FILE

    @property
    def state(self) -> str:
        """What a consent is given for."""
        return self.sight.state if self.sight else ""


def plan_restoring(member: Member, turn: Turn) -> list[FilePlan]:
    """For the writes of ``turn`` and of all that started later, rewound or not. Sorted by path."""
    files: dict[tuple[str, UUID | None], list[Checkpoint]] = {}
    standing = writes_since(turn).filter(restored=False).annotate(status=F("call__status"))
    for write in standing.defer("content").order_by("id"):
        home = None if split(write.path)[0] == SHARED else write.user_id
        files.setdefault((write.path, home), []).append(write)
    if not files:
        return []
    workspace = workspace_for(member)
    plans = [
        _plan(workspace, path, writes)
        if home in (None, member.user_id)
        else FilePlan(path, writes, Verdict.NOT_WRITABLE, ELSEWHERE)
        for (path, home), writes in files.items()
    ]
    return sorted(plans, key=lambda plan: plan.path)


def writes_since(turn: Turn) -> QuerySet[Checkpoint]:
    """It goes by events, since turns do not start in the order of their ids."""
    starts = Event.objects.filter(session=turn.session_id, type=EventType.TURN_STARTED)
    later = starts.filter(seq__gte=starts.filter(turn_id=turn.id).values("seq")[:1])
    turns = Turn.objects.filter(id__in=later.values("turn_id"))
    # What a fork copied was written by the original, for as long as that is there.
    writers = turns.annotate(writer=Coalesce("copy_of", "id")).values("writer")
    return Checkpoint.objects.filter(call__turn__in=writers)


def _plan(workspace: Workspace, path: str, writes: list[Checkpoint]) -> FilePlan:
    try:
        workspace.writable_place(path)
        sight = look(workspace, path)
    except Problem as problem:
        return FilePlan(path, writes, Verdict.NOT_WRITABLE, problem.detail)
    plan, first = partial(FilePlan, path, writes, sight=sight), writes[0]
    if sight.state == first.before:
        return plan(Verdict.UNCHANGED)
    if first.before != NO_FILE and not first.weight:
        return plan(Verdict.NOT_KEPT, NOT_KEPT)
    if sight.state not in _left_by(writes[-1]):
        return plan(Verdict.CONFLICT, DELETED_SINCE if sight.state == NO_FILE else CHANGED_SINCE)
    for earlier, later in pairwise(writes):
        if later.before not in (first.before, *_left_by(earlier)):
            return plan(Verdict.CONFLICT, CHANGED_BETWEEN)
    return plan(Verdict.DELETE if first.before == NO_FILE else Verdict.RESTORE)


def _left_by(write: Checkpoint) -> tuple[str, ...]:
    """A call that was cut short may not have got as far as the file."""
    is_sure = write.status == Call.Status.SUCCEEDED  # type: ignore[attr-defined]
    return (write.after,) if is_sure else (write.after, write.before)
