"""A fork's rows: the root frame's history under new ids.

Sub-agents and tasks are not copied. What they reported is in that history, as text. If they
changed anything, or still may, the call that started them counts as having done so.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.db.models import Count, F, Model, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Length

from agents.forking.choosing import Choice
from agents.models import Call, Frame, Message, Summary, Turn
from agents.rewinding.effects import outside_effects
from signoff.errors import TooLarge
from signoff.ids import new_id

Row = TypeVar("Row", bound=Model)

_BULKY: dict[type[Model], tuple[str, ...]] = {
    Turn: ("output", "context", "caller_tools", "output_schema", "structured_output"),
    Message: ("text", "layout"),
    Call: ("arguments", "asked_arguments", "result"),
}


class Copies:
    """Each row is read as it is, and then made over for the fork. None is stored here."""

    def __init__(self, choice: Choice, fork_id: UUID) -> None:
        self._fork_id = fork_id
        origin = choice.origin
        turns = origin.turns.filter(id__in=choice.turns)
        messages = Message.objects.filter(frame=origin.id, turn__in=choice.turns)
        calls = Call.objects.filter(frame=origin.id, turn__in=choice.turns)
        _check_size(turns, messages, calls)
        # Each by its id in the origin. Lists are ordered by id, so new ids are made in that order.
        self.turns = _by_id(turns.select_related("actor"))
        self.messages = _by_id(messages)
        self.calls = _by_id(calls)
        self.summaries = dict(sorted(_chain(choice.summary_id)))
        tables: list[dict[UUID, Any]] = [self.turns, self.messages, self.calls, self.summaries]
        self._rows = {id: row for table in tables for id, row in table.items()}
        self._ids = {id: new_id() for id in self._rows}
        self._positions = sorted(message.position for message in self.messages.values())
        for id in _delegated_effects(choice):
            self.calls[id].changes = True
        self._make_over()

    @property
    def rows(self) -> list[Model]:
        return list(self._rows.values())

    def id_of(self, original: UUID | None) -> UUID | None:
        """None for what was not copied."""
        return self._ids.get(original) if original else None

    def position_of(self, original: int) -> int:
        """The gaps that rewinds left are closed."""
        return bisect_left(self._positions, original)

    def _make_over(self) -> None:
        for turn in self.turns.values():
            turn.session_id, turn.copy_of = self._fork_id, turn.copy_of or turn.id
            turn.continues, turn.goal_id = self.id_of(turn.continues), None
        for message in self.messages.values():
            message.frame_id, message.turn_id = self._fork_id, self._ids[message.turn_id]
            message.position, message.task_id = self.position_of(message.position), None
        for call in self.calls.values():
            call.frame_id, call.turn_id = self._fork_id, self._ids[call.turn_id]
            call.message_id, call.copy_of = self._ids[call.message_id], call.copy_of or call.id
            # It keeps the key that it was sent with, and nobody judged it here.
            call.retry_of, call.ruling = call.retry_of or call.id, None
        for summary in self.summaries.values():
            summary.frame_id, summary.previous_id = self._fork_id, self.id_of(summary.previous_id)
            summary.covers = self.position_of(summary.covers)
            summary.kept = [self.position_of(position) for position in summary.kept]
        for id, row in self._rows.items():
            row.id = self._ids[id]


def _by_id(rows: QuerySet[Row]) -> dict[UUID, Row]:
    return {row.pk: row for row in rows.order_by("id")}


def _delegated_effects(choice: Choice) -> Iterator[UUID]:
    """The root frame's calls below which something happened that no rewind can undo."""
    acting = set(outside_effects(list(choice.turns)).values_list("frame", flat=True))
    frames = Frame.objects.filter(turn__in=choice.turns, depth__gt=0, checks_goal=False)
    rows = frames.order_by("-depth").values_list("id", "parent", "call", "status")
    for id, parent_id, call_id, status in rows:
        if id in acting or status != Frame.Status.ENDED:
            acting.add(parent_id)
            if parent_id == choice.origin.id and call_id:
                yield call_id


def _chain(summary_id: UUID | None) -> Iterator[tuple[UUID, Summary]]:
    """With the earlier ones, to which a rewind in the fork may go back."""
    while summary := Summary.objects.filter(id=summary_id).first() if summary_id else None:
        yield summary.id, summary
        summary_id = summary.previous_id


def _check_size(*tables: QuerySet[Any]) -> None:
    limits, rows, characters = settings.LIMITS, 0, 0
    for table in tables:
        lengths = (Length(Cast(F(name), TextField())) for name in _BULKY[table.model])
        size = sum((Coalesce(length, 0) for length in lengths), Value(0))
        found = table.aggregate(rows=Count("id"), size=Sum(size, default=0))
        rows, characters = rows + found["rows"], characters + found["size"]
    if rows > limits.fork_rows or characters > limits.fork_characters:
        raise TooLarge(
            "fork_too_large",
            f"A fork copies at most {limits.fork_rows:,} turns, messages and calls, with "
            f"{limits.fork_characters:,} characters. This one has {rows:,}, with {characters:,}. "
            "Fork from an earlier turn.",
        )
