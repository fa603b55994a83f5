"""One object, whose lists hold what the API's lists of the same names do."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from agents import shapes
from agents.events.snapshots import SessionContents
from agents.events.stored import show_added_messages
from agents.goals.shapes import read_goal
from agents.kernel.gate import gate
from agents.models import Call, EventType, Session, Summary, Turn
from agents.planning.shapes import show_plan
from signoff.text import dump_json

Row = TypeVar("Row", bound=Model)
Batch = Sequence[Mapping[str, Any]]

ROWS_PER_READ = 50


class SessionExportData(SessionContents):
    version: int
    extras: list[shapes.ExtrasData]
    model_calls: list[shapes.ModelCallData]


def write_json(session: Session) -> Iterator[str]:
    yield f'{{"version":1,\n"session":{dump_json(shapes.show_sessions([session])[0])}'
    yield f',\n"scratchpad":{dump_json(session.scratchpad)}'
    yield f',\n"plan":{dump_json(show_plan(session))}'
    yield f',\n"goal":{dump_json(read_goal(session.goal_id))}'
    for name, batches in _lists(session).items():
        yield f',\n"{name}":['
        separator = "\n"
        for batch in batches:
            yield separator + ",\n".join(map(dump_json, batch)) if batch else ""
            separator = ",\n" if batch else separator
        yield "]"
    yield "}\n"


def _lists(session: Session) -> dict[str, Iterable[Batch]]:
    """Each is read when its place in the file is reached."""
    added = session.events.filter(type=EventType.MESSAGE_ADDED)
    summaries = Summary.objects.filter(frame__session=session, applied_at__isnull=False)
    return {
        "turns": map(shapes.show_turns, _batches(session.turns.select_related("actor"))),
        "extras": _each(session.turns.filter(Turn.HAS_EXTRAS), shapes.show_extras),
        "frames": _each(session.frames.all(), shapes.show_frame),
        "messages": map(show_added_messages, _batches(added, "seq")),
        "mailbox": _each(session.mailbox.select_related("actor"), shapes.show_mail),
        "calls": _each(Call.objects.filter(frame__session=session), shapes.show_call),
        "tasks": _each(session.tasks.all(), shapes.show_task),
        "summaries": _each(summaries, shapes.show_summary),
        "model_calls": _each(session.model_calls.all(), shapes.show_model_call),
        **{kind: _requests(session, kind) for kind in gate().snapshot([])},
    }


def _requests(session: Session, kind: str) -> Iterator[Batch]:
    for turns in _batches(session.turns.only("id", "session")):
        yield gate().snapshot([turn.id for turn in turns])[kind]


def _each(rows: QuerySet[Row], show: Callable[[Row], Mapping[str, Any]]) -> Iterator[Batch]:
    return ([show(row) for row in batch] for batch in _batches(rows))


def _batches(rows: QuerySet[Row], key: str = "id") -> Iterator[list[Row]]:
    rest = rows = rows.order_by(key)
    while batch := list(rest[:ROWS_PER_READ]):
        yield batch
        rest = rows.filter(**{f"{key}__gt": getattr(batch[-1], key)})
