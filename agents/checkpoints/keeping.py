"""How a tool writes a file: what was there is committed first."""

import asyncio
import zlib
from contextlib import suppress

from django.conf import settings
from django.db import transaction
from django.db.models import Sum

from agents.checkpoints.models import Checkpoint
from agents.checkpoints.states import NO_FILE, look, state_of
from agents.tools.base import ToolContext
from agents.workspaces.paths import resolve
from agents.workspaces.places import Workspace
from agents.workspaces.quota import weight
from agents.workspaces.volumes import ABSENT, Changed, Stamp
from signoff.db import threads
from signoff.errors import Problem
from signoff.text import file_size

TOO_LARGE = "{path} was larger than {limit}, so no copy was kept. A rewind cannot bring it back."
# Bounds the work of one write after the limit has been lowered.
_DROPPED_AT_ONCE = 500
_TRIES_FOR_A_NAME = 20


async def write_kept(
    context: ToolContext, workspace: Workspace, path: str, data: bytes, expected: Stamp
) -> list[str]:
    """Return notices for the user."""
    row = await asyncio.to_thread(_prepare, context, workspace, path, data, expected)
    is_lost = row.content is None and row.before != NO_FILE
    await threads.WRITERS.run(_store, row)
    try:
        await asyncio.to_thread(workspace.write, path, data, expected=expected)
    except Problem:
        await threads.WRITERS.run(row.delete)
        raise
    return [TOO_LARGE.format(path=row.path, limit=file_size(_largest_kept()))] if is_lost else []


async def save_kept(
    context: ToolContext, workspace: Workspace, folder: str, name: str, data: bytes
) -> str:
    """As ``Workspace.save_as_new``, but the name must be known before the file is there."""
    for _ in range(_TRIES_FOR_A_NAME):
        path = await asyncio.to_thread(workspace.free_path, folder, name)
        with suppress(Changed):
            await write_kept(context, workspace, path, data, ABSENT)
            return path
    raise Changed


def _largest_kept() -> int:
    return min(settings.LIMITS.checkpoint_file_bytes, settings.LIMITS.checkpoint_bytes)


def _prepare(
    context: ToolContext, workspace: Workspace, path: str, data: bytes, expected: Stamp
) -> Checkpoint:
    old = look(workspace, path, read_up_to=_largest_kept())
    if old.stamp != expected:
        raise Changed
    return Checkpoint(
        call_id=context.call_id,
        team_id=context.team_id,
        user_id=context.user_id,
        path=resolve(path),
        before=old.state,
        after=state_of(data),
        content=None if old.data is None else zlib.compress(old.data, 1),
        new_folders=workspace.missing_folders(path),
    )


@transaction.atomic
def _store(row: Checkpoint) -> None:
    """No rewind goes to the middle of a turn, so no copy is kept of what the same turn wrote."""
    own = Checkpoint.objects.filter(call__turn__calls=row.call_id, path=row.path, restored=False)
    if row.content is not None and own.filter(after=row.before).exists():
        row.content = None
    row.weight = 0 if row.content is None else weight(len(row.content))
    row.save(force_insert=True)
    if row.weight:
        _make_room(row)


def _make_room(newest: Checkpoint) -> None:
    """The oldest give way. Their rows stay, so that a plan can say what is not kept."""
    kept = Checkpoint.objects.filter(user=newest.user_id, team=newest.team_id, weight__gt=0)
    excess = kept.aggregate(used=Sum("weight"))["used"] - settings.LIMITS.checkpoint_bytes
    if excess <= 0:
        return
    ids = []
    oldest = kept.exclude(id=newest.id).order_by("id")
    for id, size in oldest.values_list("id", "weight")[:_DROPPED_AT_ONCE]:
        ids.append(id)
        if (excess := excess - size) <= 0:
            break
    Checkpoint.objects.filter(id__in=ids).update(content=None, weight=0)
