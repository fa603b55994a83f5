"""Loading the rows that a transcript's items show. Long texts are cut in the database."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Left, Right

from agents.attachments.models import Attachment
from agents.context.parts import reasoning_of, search_of
from agents.kernel.retrying import why_not_retryable
from agents.models import Call, Frame, Message, Summary, Task, Turn
from agents.usage import usage_by_turn
from agents.web.items import Item, Kind
from agents.web.printouts import Printout, printout_of
from agents.web.revisions import revision_of

MESSAGE_CHARACTERS = 50_000
RESULT_CHARACTERS = 3000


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
            "may_go_on": turn.is_latest and not why_not_retryable(turn),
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
