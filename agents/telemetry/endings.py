"""What telemetry may know of the things that have ended. No text of a conversation is in it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple
from uuid import UUID

from django.db.models.functions import Coalesce

from agents.models import Call, Frame, LanguageModel, ModelCall, Turn


class Kind(Enum):
    TURN = auto()
    FRAME = auto()
    CALL = auto()
    MODEL_CALL = auto()


class EndedRow(NamedTuple):
    kind: Kind
    id: UUID | None
    at: datetime


class EndedTurn(NamedTuple):
    id: UUID
    session: UUID
    agent: str
    outcome: str
    started_at: datetime
    ended_at: datetime
    error_code: str


class EndedFrame(NamedTuple):
    """A sub-agent's. The root frame never ends."""

    id: UUID
    session: UUID
    turn: UUID
    call: UUID
    agent: str
    outcome: str
    started_at: datetime
    ended_at: datetime


class EndedCall(NamedTuple):
    id: UUID
    session: UUID
    turn: UUID
    frame: UUID
    # The name of a tool only if the call started. Until then it is whatever the model wrote.
    tool: str
    status: str
    started_at: datetime | None
    ended_at: datetime


class EndedModelCall(NamedTuple):
    id: UUID
    session: UUID
    team: UUID
    turn: UUID | None
    frame: UUID
    purpose: str
    model: str
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    first_token_ms: int | None
    duration_ms: int | None
    error_code: str
    ended_at: datetime


class Served(NamedTuple):
    """What a team's name for a model stands for."""

    api: str
    base_url: str
    model: str


@dataclass(frozen=True)
class Endings:
    turns: list[EndedTurn]
    frames: list[EndedFrame]
    calls: list[EndedCall]
    model_calls: list[EndedModelCall]
    # By team and name. A model that has since been removed is missing.
    models: dict[tuple[UUID, str], Served]


_Times = dict[UUID, datetime]


def read_endings(rows: list[EndedRow]) -> Endings:
    ended: dict[Kind, _Times] = defaultdict(dict)
    for row in rows:
        assert row.id is not None
        ended[row.kind][row.id] = row.at
    model_calls = _model_calls(ended[Kind.MODEL_CALL])
    return Endings(
        turns=_turns(ended[Kind.TURN]),
        frames=_frames(ended[Kind.FRAME]),
        calls=_calls(ended[Kind.CALL]),
        model_calls=model_calls,
        models=_models({call.team for call in model_calls}),
    )


def _turns(ended: _Times) -> list[EndedTurn]:
    rows = Turn.objects.filter(id__in=ended).values_list(
        "id",
        "session",
        "session__agent__name",
        "outcome",
        Coalesce("started_at", "created_at"),
        "error",
    )
    return [
        EndedTurn._make((*row, ended[row[0]], error["code"] if error else ""))
        for *row, error in rows
    ]


def _frames(ended: _Times) -> list[EndedFrame]:
    columns = ("id", "session", "turn", "call", "agent__name", "outcome", "created_at")
    rows = Frame.objects.filter(id__in=ended).values_list(*columns)
    return [EndedFrame._make((*row, ended[row[0]])) for row in rows]


def _calls(ended: _Times) -> list[EndedCall]:
    columns = ("id", "frame__session", "turn", "frame", "tool", "status", "started_at", "ended_at")
    return list(map(EndedCall._make, Call.objects.filter(id__in=ended).values_list(*columns)))


def _model_calls(ended: _Times) -> list[EndedModelCall]:
    rows = ModelCall.objects.filter(id__in=ended).values_list(
        *("id", "session", "session__team", "turn", "frame_id", "purpose", "model"),
        *("input_tokens", "output_tokens", "cached_tokens", "first_token_ms", "duration_ms"),
        *("error", "created_at"),
    )
    return list(map(EndedModelCall._make, rows))


def _models(teams: set[UUID]) -> dict[tuple[UUID, str], Served]:
    rows = LanguageModel.objects.filter(team__in=teams).values_list("team", "name", *Served._fields)
    return {(team, name): Served._make(served) for team, name, *served in rows}
