"""What a rewind would do, and whether this person may make it now. Nothing here writes."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from agents.access import owns, require_part
from agents.checkpoints.planning import FilePlan, Verdict, plan_restoring
from agents.models import Call, Session, Task, Turn
from agents.rewinding.effects import outside_effects, receipt_of
from agents.rewinding.points import Point, point_before
from signoff.accounts.models import Member
from signoff.errors import Conflict, Forbidden
from signoff.formats.digests import json_digest

EFFECTS_LISTED = 100
FILES_LISTED = 100


@dataclass(frozen=True)
class Preview:
    turn: Turn
    turn_ids: list[UUID]
    # Those of these turns that still run.
    tasks: list[Task]
    files: list[FilePlan]
    effect_ids: list[UUID]
    # Files that are back as they were already, as after a rewind that broke off.
    unchanged: list[FilePlan]

    @cached_property
    def effects(self) -> list[tuple[Call, UUID | None]]:
        """The latest, in order, each with the id of its receipt."""
        listed = Call.objects.filter(id__in=self.effect_ids[-EFFECTS_LISTED:]).order_by("id")
        calls = listed.select_related("frame").defer("result", "output")
        return [(call, receipt_of(call)) for call in calls]

    @cached_property
    def listed_files(self) -> list[FilePlan]:
        """By path. If there are too many, conflicts are taken first, since they need an answer."""
        taken = sorted(self.files, key=lambda plan: plan.verdict != Verdict.CONFLICT)
        return sorted(taken[:FILES_LISTED], key=lambda plan: plan.path)

    @property
    def digest(self) -> str:
        """A file is no part of it: consent to overwrite one names that file's own state."""
        return json_digest([str(id) for id in (*self.turn_ids, *self.effect_ids)])

    @property
    def needs_warning(self) -> bool:
        """Whether sending the turn again loses or repeats more than its own words."""
        return bool(self.turn_ids[1:] or self.tasks or self.files or self.effect_ids)


def preview_rewind(member: Member, turn: Turn) -> Preview:
    """It reads files, so call it without the session's lock."""
    ids = checked_point(member, turn.session, turn.id).turn_ids
    plans = plan_restoring(member, turn)
    return Preview(
        turn,
        ids,
        list(Task.objects.filter(turn__in=ids, status=Task.Status.RUNNING).order_by("id")),
        [plan for plan in plans if plan.verdict != Verdict.UNCHANGED],
        list(outside_effects(ids).values_list("id", flat=True)),
        [plan for plan in plans if plan.verdict == Verdict.UNCHANGED],
    )


def checked_point(member: Member, session: Session, turn_id: UUID) -> Point:
    require_part(member, session)
    if session.turns.filter(status__in=[Turn.Status.QUEUED, *Turn.OPEN]).exists():
        raise Conflict("turn_open", "A turn is under way. Stop it, or wait until it has ended.")
    point = point_before(session.turns.get(id=turn_id))
    other = next((turn.actor for turn in point.turns if turn.actor_id != member.user_id), None)
    if other and not owns(member, session):
        detail = f"This would rewind a turn of {other.display_name}. Only the session's owner can."
        raise Forbidden("not_yours", detail)
    return point
