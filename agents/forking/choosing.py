"""Which part of a session a fork takes. It is chosen under the session's lock, and read without.

What an ended turn holds changes only by a rewind or an erasure. So a copy is sound if the same
choice is found again when it is about to be committed.
"""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from agents import sql
from agents.access import find
from agents.models import Event, EventType, Frame, Session, Turn
from agents.rewinding.points import point_before
from signoff.errors import Conflict


@dataclass(frozen=True)
class Choice:
    origin: Session
    # In the order in which they started, with their actors.
    turns: dict[UUID, UUID]
    # Not copied, and unknown to the copied history: those that started after its last turn with a
    # model, rewound or not.
    left_behind: list[UUID]
    before_turn: UUID | None
    # The first event that is not looked at.
    seq: int
    summary_id: UUID | None
    trimmed_before: int
    loaded_tools: list[str]
    # They name people, so an erasure changes them. ``still_holds`` compares them.
    decisions: list[Event]

    @property
    def events(self) -> QuerySet[Event]:
        return self.origin.events.filter(seq__lt=self.seq).order_by("seq")

    def still_holds(self) -> bool:
        standing = self.origin.turns.filter(id__in=self.turns, rewound=False)
        then, now = self.decisions, _decisions(self.origin, self.turns, self.seq)
        is_decided_alike = [event.data for event in then] == [event.data for event in now]
        return is_decided_alike and dict(standing.values_list("id", "actor")) == self.turns


def choose(origin: Session, before_turn: str | None, after_turn: str | None) -> Choice:
    """Without either, it takes every turn that has ended."""
    starts = origin.events.filter(type=EventType.TURN_STARTED).order_by("seq")
    started = [id for id in starts.values_list("turn_id", flat=True) if id]
    actors = dict(origin.turns.filter(rewound=False).values_list("id", "actor"))
    standing = [id for id in started if id in actors]
    first_left = _first_left(origin, standing, before_turn, after_turn)
    point = first_left and point_before(first_left)
    taken = standing[: standing.index(first_left.id)] if first_left else standing
    state = point or sql.get(Frame, origin.id)
    seq = point.seq if point else origin.last_seq + 1
    return Choice(
        origin=origin,
        turns={id: actors[id] for id in taken},
        left_behind=_left_behind(origin, started, taken),
        before_turn=first_left.id if first_left else None,
        seq=seq,
        summary_id=state.summary.id if state.summary else None,
        trimmed_before=state.trimmed_before,
        loaded_tools=state.loaded_tools,
        decisions=_decisions(origin, taken, seq),
    )


def _first_left(
    origin: Session, standing: list[UUID], before_turn: str | None, after_turn: str | None
) -> Turn | None:
    if before_turn is not None:
        return find(origin.turns.all(), before_turn, "turn")
    if after_turn is None:
        return sql.open_turn(origin.id)
    last = point_before(find(origin.turns.all(), after_turn, "turn")).turn
    if last.ended_at is None:
        raise Conflict("turn_open", "This turn has not ended. Wait for it, or fork before it.")
    later = standing[standing.index(last.id) + 1 :]
    return sql.get(Turn, later[0]) if later else None


def _left_behind(origin: Session, started: list[UUID], taken: list[UUID]) -> list[UUID]:
    lines = set(origin.turns.filter(origin=Turn.Origin.SHELL).values_list("id", flat=True))
    told = next((id for id in reversed(taken) if id not in lines), None)
    later, copied = started[started.index(told) + 1 :] if told else started, set(taken)
    return [id for id in later if id not in copied]


def _decisions(origin: Session, turn_ids: Collection[UUID], seq: int) -> list[Event]:
    """The events that name people other than the turns' actors."""
    types = [EventType.APPROVAL_RESOLVED, EventType.NOTICE]
    events = origin.events.filter(type__in=types, turn_id__in=turn_ids, frame_id=origin.id)
    return list(events.filter(seq__lt=seq).order_by("seq"))
