"""The items of a transcript: which event adds one, and the rows that it shows.

An item stands in one frame's list, at the seq of the event that added it. Requests and notices
stand in the root frame's list wherever they arose, so that no fold can hide them. The items of
turns that were rewound leave that list, for one inside the rewind's own item.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left, Right

from agents.attachments.models import Attachment
from agents.context.parts import reasoning_of, search_of
from agents.kernel.retrying import UNFINISHED
from agents.models import Call, Event, EventType, Frame, Message, Summary, Task, Turn
from agents.usage import usage_by_turn
from agents.web.printouts import Printout, printout_of
from agents.web.revisions import revision_of

MESSAGE_CHARACTERS = 50_000
RESULT_CHARACTERS = 3000


class Kind(StrEnum):
    """Each has a template in chat/items."""

    MESSAGE = "message"
    CALL = "call"
    COMPACTION = "compaction"
    REQUEST = "request"
    NOTICE = "notice"
    GOAL = "goal"
    ENDING = "ending"
    REWIND = "rewind"


_IN_OWN_FRAME: dict[str, Kind] = {
    EventType.MESSAGE_ADDED: Kind.MESSAGE,
    EventType.CALL_REQUESTED: Kind.CALL,
    EventType.COMPACTION_ENDED: Kind.COMPACTION,
    EventType.TURN_ENDED: Kind.ENDING,
}
_IN_ROOT_FRAME: dict[str, Kind] = {
    EventType.APPROVAL_REQUESTED: Kind.REQUEST,
    EventType.QUESTION_ASKED: Kind.REQUEST,
    EventType.UNKNOWN_REPORTED: Kind.REQUEST,
    EventType.TOP_UP_REQUESTED: Kind.REQUEST,
    EventType.NOTICE: Kind.NOTICE,
    EventType.SESSION_REWOUND: Kind.REWIND,
    EventType.GOAL_CHECKED: Kind.GOAL,
    EventType.GOAL_PAUSED: Kind.GOAL,
    EventType.GOAL_RESUMED: Kind.GOAL,
    EventType.GOAL_ACHIEVED: Kind.GOAL,
    EventType.GOAL_CLEARED: Kind.GOAL,
}


@dataclass(slots=True)
class Item:
    kind: Kind
    # The id of its row, or the seq of an event that has none.
    key: UUID | int
    # Names its list. None for an item that has only changed: it stays where the page has it.
    frame_id: UUID | str | None = None
    seq: int | None = None
    # What its template is given.
    context: dict[str, Any] = field(default_factory=dict)

    @property
    def attachments(self) -> list[dict[str, Any]]:
        row = self.context.get("message") or self.context.get("call")
        return (row and row.attachments) or []

    @property
    def template(self) -> str:
        return f"chat/items/_{self.kind}.html"


def adds_item_to(session_id: UUID, frame_ids: Collection[UUID]) -> Q:
    own = Q(type__in=list(_IN_OWN_FRAME), frame_id__in=frame_ids)
    return own | Q(type__in=list(_IN_ROOT_FRAME)) if session_id in frame_ids else own


def item_added_by(event: Event) -> Item | None:
    if kind := _IN_ROOT_FRAME.get(event.type):
        frame_id = event.session_id
    elif (kind := _IN_OWN_FRAME.get(event.type)) and event.frame_id:
        frame_id = event.frame_id
    else:  # Also the end of a turn that was withdrawn before it started.
        return None
    key = event.turn_id if kind == Kind.ENDING else event.subject_id
    return Item(
        kind, key or event.seq, frame_id, event.seq, {"type": event.type, "data": event.data}
    )


def items_changed_by(event: Event) -> list[Item]:
    subject = event.type.partition(".")[0]
    changed: list[tuple[Kind, UUID | None]] = []
    if subject == "call":
        changed.append((Kind.CALL, event.subject_id))
    elif subject in ("approval", "question", "unknown", "top_up"):
        changed.append((Kind.REQUEST, event.subject_id))
    elif event.type == EventType.TASK_ENDED:  # The usage of its turn is now complete.
        changed.append((Kind.ENDING, event.turn_id))
    if call_id := (event.data or {}).get("call"):
        changed.append((Kind.CALL, UUID(call_id)))
    return [Item(kind, key) for kind, key in changed if key]


def load_rows(items: Iterable[Item]) -> None:
    """Fill in each item's context, with the same few queries for any number of them."""
    by_kind: dict[Kind, dict[Any, Item]] = defaultdict(dict)
    for item in items:
        by_kind[item.kind][item.key] = item
    for kind, load in _LOADERS.items():
        for key, context in load(list(by_kind[kind])).items():
            by_kind[kind][key].context = context
    _note_dropped_images([*by_kind[Kind.MESSAGE].values(), *by_kind[Kind.CALL].values()])
    _note_rewinds_of_summaries(by_kind[Kind.COMPACTION].values())


def _note_dropped_images(items: list[Item]) -> None:
    ids = {file["id"] for item in items for file in item.attachments if file["image"]}
    kept = Attachment.objects.filter(id__in=ids, image_size__gt=0).values_list("id", flat=True)
    dropped = ids - set(map(str, kept))
    for item in items:
        item.context["dropped_images"] = dropped


def _note_rewinds_of_summaries(items: Iterable[Item]) -> None:
    by_id = {s["id"]: item for item in items if (s := item.context["data"].get("summary"))}
    rows = Summary.objects.filter(id__in=by_id)
    for id, rewound, covers, gaps in rows.values_list("id", "rewound", "covers", "frame__gaps"):
        skipped = sum(end - start for start, end in gaps if end <= covers)
        by_id[str(id)].context |= {"is_rewound": rewound, "count": covers - skipped}


def _messages(ids: list[UUID]) -> dict[UUID, dict[str, Any]]:
    messages = Message.objects.filter(id__in=ids).select_related("author", "task")
    messages = messages.annotate(has_calls=Exists(Call.objects.filter(message=OuterRef("id"))))
    of_command = Exists(Frame.objects.filter(id=OuterRef("task"), runs_command=True))
    start = Left("text", MESSAGE_CHARACTERS + 1)
    messages = messages.annotate(origin=F("turn__origin"))
    rows = list(messages.defer("text").annotate(start=start, of_command=of_command))
    extras = _extras_of([row.turn_id for row in rows if row.author_id])
    return {
        message.id: {
            "message": message,
            "reasoning": reasoning_of(message),
            "search": search_of(message),
            "printout": _printout_of_task(message.task if message.of_command else None),
            "extras": extras.get(message.id),
            **_excerpt(message.start, MESSAGE_CHARACTERS),
        }
        for message in rows
    }


def _extras_of(turn_ids: list[UUID]) -> dict[UUID, dict[str, Any]]:
    """By the message that brought them, which is the first that a person wrote in its turn."""
    written = Message.objects.filter(turn=OuterRef("id"), role=Message.Role.USER, frame__depth=0)
    turns = Turn.objects.filter(Turn.HAS_EXTRAS, id__in=turn_ids, continues=None).annotate(
        opener=Subquery(written.order_by("position").values("id")[:1]),
        start=Left("context", RESULT_CHARACTERS + 1),
    )
    return {
        opener: {
            "context": start[:RESULT_CHARACTERS],
            "is_cut": len(start) > RESULT_CHARACTERS,
            "tools": tools,
        }
        for opener, start, tools in turns.values_list("opener", "start", "caller_tools")
    }


def _calls(ids: list[UUID]) -> dict[UUID, dict[str, Any]]:
    calls = _with_excerpts(
        Call.objects.filter(id__in=ids)
        .select_related("child__agent__model")
        .annotate(origin=F("turn__origin"))
    )
    children = {call.id: getattr(call, "child", None) for call in calls}
    commands = [child.id for child in children.values() if child and child.runs_command]
    carried = {
        run.carries_on: run for run in _with_excerpts(Call.objects.filter(frame__in=commands))
    }
    return {
        call.id: {
            "call": call,
            "child": children[call.id],
            "revision": revision_of(call),
            "run": (run := carried.get(call.id, call)),
            "printout": printout_of(run.start, run.end, RESULT_CHARACTERS),
            **_excerpt(call.start, RESULT_CHARACTERS),
        }
        for call in calls
    }


def _with_excerpts(calls: QuerySet[Call]) -> list[Any]:
    start, end = Left("result", RESULT_CHARACTERS + 1), Right("result", RESULT_CHARACTERS)
    return list(calls.defer("result").annotate(start=start, end=end))


def _printout_of_task(task: Task | None) -> Printout | None:
    start = RESULT_CHARACTERS + 1
    return printout_of(task.result[:start], task.result, RESULT_CHARACTERS) if task else None


def _endings(ids: list[UUID]) -> dict[UUID, dict[str, Any]]:
    usage = usage_by_turn(ids)
    turns = Turn.objects.filter(id__in=ids).defer("output", "context", "caller_tools")
    is_latest = Exists(Frame.objects.filter(id=OuterRef("session"), turn=OuterRef("id")))
    return {
        turn.id: {
            "turn": turn,
            "usage": usage[turn.id],
            "is_latest": turn.is_latest,
            "may_go_on": turn.is_latest
            and turn.outcome in UNFINISHED
            and not turn.copy_of
            and turn.origin != Turn.Origin.SHELL,
        }
        for turn in turns.annotate(is_latest=is_latest)
    }


def _excerpt(start: str, limit: int) -> dict[str, Any]:
    return {"text": start[:limit], "is_cut": len(start) > limit}


_LOADERS: Mapping[Kind, Callable[[list[UUID]], dict[UUID, dict[str, Any]]]] = {
    Kind.MESSAGE: _messages,
    Kind.CALL: _calls,
    Kind.ENDING: _endings,
}
