"""Rewinds as programs see them."""

from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID

from typing_extensions import TypedDict

from agents.checkpoints.planning import Verdict
from agents.checkpoints.restoring import FileOutcome
from agents.models import Call
from agents.rewinding.previews import Preview
from signoff.api.hints import among


class RewoundFileData(TypedDict):
    path: str
    verdict: Annotated[str, among([verdict.value for verdict in Verdict])]
    """A `conflict` was changed by someone else, and needs consent."""
    reason: str | None
    state: str | None
    """For a conflict, the value for `overwrite`."""
    done: bool
    saved_as: str | None
    """Where the version is that was overwritten."""


class RewindEffectData(TypedDict):
    call: str
    turn: str
    agent_path: list[str]
    tool: str
    arguments: dict[str, Any]
    status: Annotated[str, among(Call.Status)]
    receipt: str | None
    """The path of its receipt in the API. Null for a `delegate` that a fork copied."""


class RewindData(TypedDict):
    turns: list[str]
    """`before_turn` and those after it."""
    tasks: list[str]
    """Their running tasks, which a rewind of the conversation stops."""
    files: list[RewoundFileData]
    """What the file tools have changed since. They are listed even without `files`. A dry run
    lists at most 100, and leaves conflicts out last."""
    file_count: int
    effects: list[RewindEffectData]
    """The last 100 other calls that ran, or may have, and can change things."""
    effect_count: int
    digest: str


class RewoundData(TypedDict):
    before_turn: str
    turns: list[str]
    """Those that were rewound. Empty if only files were put back."""
    summaries: list[str]
    """Those that no longer hold."""
    restored: list[str]
    """The paths of the files that were put back."""
    files_left: int
    """How many files stay changed."""
    effects: int
    """How many calls had, or may have had, an effect that cannot be undone."""
    by: str


def show_rewind(preview: Preview, outcomes: Sequence[FileOutcome]) -> RewindData:
    return RewindData(
        turns=[str(id) for id in preview.turn_ids],
        tasks=[str(task.id) for task in preview.tasks],
        files=[_show_file(outcome) for outcome in outcomes],
        file_count=len(preview.files),
        effects=[_show_effect(*effect) for effect in preview.effects],
        effect_count=len(preview.effect_ids),
        digest=preview.digest,
    )


def _show_file(outcome: FileOutcome) -> RewoundFileData:
    plan = outcome.plan
    return RewoundFileData(
        path=plan.path,
        verdict=plan.verdict.value,
        reason=plan.reason or None,
        state=plan.state or None if plan.verdict == Verdict.CONFLICT else None,
        done=outcome.done,
        saved_as=outcome.saved_as or None,
    )


def _show_effect(call: Call, receipt: UUID | None) -> RewindEffectData:
    return RewindEffectData(
        call=str(call.id),
        turn=str(call.turn_id),
        agent_path=call.frame.agent_path,
        tool=call.tool,
        arguments=call.arguments,
        status=call.status,
        receipt=f"/api/v1/calls/{receipt}/receipt" if receipt else None,
    )
