"""A session as it stood just before one of its turns started. Nothing here writes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Min, QuerySet

from agents import sql
from agents.context.cache import trimmed_in
from agents.kernel.builtins.searching import SEARCH_TOOLS, loaded_by
from agents.models import Call, Event, EventType, Frame, Message, ModelCall, Summary, Turn
from signoff.errors import Conflict


class Earlier(NamedTuple):
    """What a later turn overwrote."""

    value: Any
    # The turn that wrote the value. If none did, the later one.
    turn_id: UUID | None


def point_before(turn: Turn) -> "Point":
    """``turn`` must have been read under the session's lock, or it may be rewound by now."""
    if turn.rewound:
        raise Conflict("already_rewound", "This turn has been rewound already.")
    if turn.started_at is None:
        raise Conflict("never_started", "This turn never started, so it is not in the history.")
    return Point(turn, sql.get(Frame, turn.session_id), _start_of(turn))


def _start_of(turn: Turn) -> int:
    """The seq at which it started. Turns do not start in the order of their ids."""
    starts = Event.objects.filter(session=turn.session_id, type=EventType.TURN_STARTED)
    return starts.filter(turn_id=turn.id).order_by("-seq").values_list("seq", flat=True)[0]


def surviving_events(session_id: UUID, type: EventType) -> QuerySet[Event]:
    rewound = Turn.objects.filter(session=session_id, rewound=True).values("id")
    return Event.objects.filter(session=session_id, type=type).exclude(turn_id__in=rewound)


@dataclass(frozen=True)
class Point:
    """Each part is read when it is first asked for, so ask before changing the rows."""

    turn: Turn
    root: Frame
    seq: int

    @cached_property
    def turns(self) -> list[Turn]:
        """The turn and those after it, in order, without those that are rewound already."""
        started = self.since(EventType.TURN_STARTED).values_list("turn_id", flat=True)
        standing = Turn.objects.filter(id__in=started, rewound=False).select_related("actor")
        by_id = {turn.id: turn for turn in standing.only("session", "actor")}
        return [by_id[id] for id in started if id and id in by_id]

    @cached_property
    def turn_ids(self) -> list[UUID]:
        return [turn.id for turn in self.turns]

    @cached_property
    def previous_turn_id(self) -> UUID | None:
        starts = self.surviving(EventType.TURN_STARTED).order_by("-seq")
        return starts.values_list("turn_id", flat=True).first()

    @cached_property
    def position(self) -> int:
        """Of the first message after the point."""
        later = Message.objects.filter(turn__in=self.turn_ids, frame=self.root.id)
        first: int | None = later.aggregate(first=Min("position"))["first"]
        return sql.next_position(self.root.id) if first is None else first

    @property
    def messages(self) -> QuerySet[Message]:
        """The root frame's history, also where a summary covers it."""
        earlier = self.root.messages.filter(position__lt=self.position, rewound=False)
        return earlier.order_by("position")

    @cached_property
    def later_summaries(self) -> list[Summary]:
        """Those that have been applied since, the latest first."""
        ended = self.since(EventType.COMPACTION_ENDED).filter(frame_id=self.root.id)
        ids = [d["summary"]["id"] for d in ended.values_list("data", flat=True) if "summary" in d]
        later = Summary.objects.filter(id__in=ids, rewound=False).defer("text")
        return list(later.order_by("-applied_at"))

    @cached_property
    def summary(self) -> Summary | None:
        previous = {summary.id: summary.previous_id for summary in self.later_summaries}
        summary_id = self.root.summary_id
        while summary_id in previous:
            summary_id = previous[summary_id]
        return sql.find(Summary, summary_id) if summary_id else None

    @cached_property
    def trimmed_before(self) -> int:
        """As in the last prompt before the point, which a provider may still have cached."""
        answers = self.messages.filter(role=Message.Role.ASSISTANT).reverse()
        last = ModelCall.objects.filter(id__in=answers.values("id")[:1]).first()
        return trimmed_in(last.shape) if last else 0

    @cached_property
    def loaded_tools(self) -> list[str]:
        if not self.root.loaded_tools:
            return []
        searches = self.root.calls.filter(tool=SEARCH_TOOLS, status=Call.Status.SUCCEEDED)
        earlier = searches.filter(message__in=self.messages).order_by("message__position", "index")
        return loaded_by(earlier.values_list("result", flat=True))

    @cached_property
    def earlier_todos(self) -> Earlier | None:
        """None if no turn after the point wrote any."""
        written = self.since(EventType.TODOS_UPDATED).filter(frame_id=self.root.id)
        if (later := written.filter(turn_id__in=self.turn_ids).first()) is None:
            return None
        lists = self.surviving(EventType.TODOS_UPDATED).filter(frame_id=self.root.id)
        last = lists.order_by("-seq").first()
        return Earlier(last.data["todos"], last.turn_id) if last else Earlier([], later.turn_id)

    @cached_property
    def earlier_notes(self) -> dict[str, Earlier]:
        """For each key that a turn after the point wrote. An earlier turn's task keeps its say."""
        written = self.since(EventType.SCRATCHPAD_UPDATED).filter(turn_id__in=self.turn_ids)
        notes = {event.data["key"]: Earlier("", event.turn_id) for event in written.iterator()}
        if notes:
            for event in self.surviving(EventType.SCRATCHPAD_UPDATED).order_by("seq").iterator():
                if event.data["key"] in notes:
                    notes[event.data["key"]] = Earlier(event.data["value"], event.turn_id)
        return notes

    @property
    def todos(self) -> list[dict[str, str]]:
        return list(self.earlier_todos.value if self.earlier_todos else self.root.todos)

    def scratchpad(self, now: dict[str, str]) -> dict[str, str]:
        notes = now | {key: earlier.value for key, earlier in self.earlier_notes.items()}
        return {key: value for key, value in notes.items() if value}

    def since(self, type: EventType) -> QuerySet[Event]:
        events = Event.objects.filter(session=self.root.id, seq__gte=self.seq, type=type)
        return events.order_by("seq")

    def surviving(self, type: EventType) -> QuerySet[Event]:
        """Those that neither a rewind to this point nor an earlier rewind takes back."""
        return surviving_events(self.root.id, type).exclude(turn_id__in=self.turn_ids)
