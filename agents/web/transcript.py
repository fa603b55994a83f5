"""The parts of a transcript that a page asks for: a stretch of it, or what has changed.

The session's ``last_seq`` is read before any other row. A row may therefore be newer than that
seq but never older, and the next update shows it again.
"""

from dataclasses import dataclass, field, replace
from uuid import UUID

from agents.models import Event, EventType, Frame, Session
from agents.web.item_rows import load_rows
from agents.web.items import Item, Kind, adds_item_to, item_added_by, items_changed_by

ITEMS_PER_PAGE = 100
ITEMS_PER_NESTED_PAGE = 20
EVENTS_PER_UPDATE = 400


@dataclass
class Stretch:
    """Consecutive items of one frame's list."""

    items: list[Item] = field(default_factory=list)
    # The seq before which there are more.
    more_before: int | None = None


@dataclass
class Transcript:
    top: Stretch
    # The page is right up to this event.
    seq: int
    # By frame, for sub-agents that are still at work. Others are loaded when they are unfolded.
    nested: dict[UUID, Stretch] = field(default_factory=dict)
    # It takes the place of all the items that the page has.
    afresh: bool = False

    @property
    def items(self) -> list[Item]:
        return [item for stretch in (self.top, *self.nested.values()) for item in stretch.items]

    @property
    def request_ids(self) -> list[UUID | int]:
        return [item.key for item in self.top.items if item.kind == Kind.REQUEST]


def read_stretch(session: Session, frame_id: UUID, before: int | None = None) -> Transcript:
    """The frame's last items before that seq, or its latest."""
    events = session.events.filter(
        adds_item_to(session.id, [frame_id]), seq__lt=before or session.last_seq + 1
    )
    if frame_id == session.id:
        events = events.exclude(turn_id__in=session.turns.filter(rewound=True).values("id"))
    latest = events.order_by("-seq")[: ITEMS_PER_PAGE + 1]
    items = [item for event in latest if (item := item_added_by(event))]
    transcript = Transcript(_last(items[::-1], ITEMS_PER_PAGE), session.last_seq)
    if items:
        transcript.nested = _at_work_since(session, frame_id, items[-1].seq or 0)
    return _loaded(transcript)


def read_rewound(session: Session, rewind: Event, before: int | None = None) -> Transcript:
    """The last items before that seq, of the turns that the event rewound."""
    events = session.events.filter(
        adds_item_to(session.id, [session.id]),
        turn_id__in=rewind.data["turns"],
        seq__lt=before or session.last_seq + 1,
    )
    latest = events.order_by("-seq")[: ITEMS_PER_PAGE + 1]
    items = [item for event in latest if (item := item_added_by(event))]
    for item in items:
        item.frame_id = f"rewound-{rewind.seq}"
    return _loaded(Transcript(_last(items[::-1], ITEMS_PER_PAGE), session.last_seq))


def read_changes(session: Session, after: int) -> Transcript:
    """A page that is far behind catches up in several steps."""
    up_to = min(after + EVENTS_PER_UPDATE, session.last_seq)
    items: dict[tuple[Kind, UUID | int], Item] = {}
    events = list(session.events.filter(seq__gt=after, seq__lte=up_to).order_by("seq"))
    if any(event.type == EventType.SESSION_REWOUND for event in events):
        return replace(read_stretch(session, session.id), afresh=True)
    if after and any(event.type == EventType.TURN_STARTED for event in events):
        items = {(item.kind, item.key): item for item in _last_ending(session, after)}
    for event in events:
        changed = [*items_changed_by(event), *_approvals_that_quote(session, event)]
        for item in filter(None, [item_added_by(event), *changed]):
            items.setdefault((item.kind, item.key), item)
    return _loaded(Transcript(Stretch(list(items.values())), up_to))


def _last_ending(session: Session, up_to: int) -> list[Item]:
    """It offers a retry only until the next turn starts."""
    ended = session.events.filter(type=EventType.TURN_ENDED, frame_id=session.id, seq__lte=up_to)
    turn_id = ended.order_by("seq").values_list("turn_id", flat=True).last()
    return [Item(Kind.ENDING, turn_id)] if turn_id else []


def _approvals_that_quote(session: Session, event: Event) -> list[Item]:
    """The card of a possible repeat shows what a person found out about the earlier call."""
    if event.type != EventType.UNKNOWN_ACKNOWLEDGED:
        return []
    asked = session.events.filter(type=EventType.APPROVAL_REQUESTED, turn_id=event.turn_id)
    return [
        Item(Kind.REQUEST, UUID(approval["id"]))
        for approval in asked.filter(seq__lt=event.seq).values_list("data", flat=True)
        if approval["after_unknown"] == event.data["call"]
    ]


def _at_work_since(session: Session, frame_id: UUID, seq: int) -> dict[UUID, Stretch]:
    at_work = session.frames.filter(status=Frame.Status.RUNNING, depth__gt=0).exclude(id=frame_id)
    frame_ids = list(at_work.values_list("id", flat=True))
    lists: dict[UUID | str | None, list[Item]] = {}
    events = session.events.filter(
        adds_item_to(session.id, frame_ids),
        seq__gt=seq,
        seq__lte=session.last_seq,
    )
    for item in filter(None, map(item_added_by, events.order_by("seq"))):
        lists.setdefault(item.frame_id, []).append(item)
    return {id: _last(lists[id], ITEMS_PER_NESTED_PAGE) for id in frame_ids if id in lists}


def _last(items: list[Item], count: int) -> Stretch:
    return Stretch(items[-count:], items[-count].seq if len(items) > count else None)


def _loaded(transcript: Transcript) -> Transcript:
    load_rows(transcript.items)
    for item in transcript.items:
        if child := item.context.get("child"):
            item.context["nested"] = transcript.nested.get(child.id)
    return transcript
