"""Carrying out a plan, a file at a time.

A file is changed first, and its checkpoints are marked afterwards. So after a crash, a new plan
finds each file either done or untouched, and the marks say what has yet to be reported.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db.models import QuerySet

from agents.checkpoints.models import Checkpoint
from agents.checkpoints.planning import CHANGED_SINCE, NOT_KEPT, FilePlan, Verdict, writes_since
from agents.checkpoints.states import NO_FILE, look
from agents.models import Call, Turn
from agents.workspaces.actions import record_change, workspace_for
from agents.workspaces.paths import marked
from agents.workspaces.places import Workspace
from agents.workspaces.volumes import Changed
from signoff.accounts.models import Member
from signoff.errors import Problem
from signoff.limits import MEGABYTE

SET_ASIDE = " (before rewind)"


@dataclass(frozen=True)
class FileOutcome:
    # Its verdict and reason are as things turned out.
    plan: FilePlan
    # Whether the file was replaced or deleted.
    done: bool = False
    # Where the version is that a consent overwrote.
    saved_as: str = ""


def restore(
    member: Member, plans: Sequence[FilePlan], consents: Mapping[str, str]
) -> list[FileOutcome]:
    """``consents`` gives, by path, the ``state`` of each conflict that may be overwritten.

    A file that fails does not stop the others.
    """
    if not plans:
        return []
    workspace = workspace_for(member)
    # The latest first, so that a folder is empty when the file goes for which it was made.
    in_order = sorted(plans, key=lambda plan: -plan.writes[0].id)
    outcomes = [_settle(member, workspace, plan, consents.get(plan.path)) for plan in in_order]
    return sorted(outcomes, key=lambda outcome: outcome.plan.path)


def forget_writes(unchanged: Sequence[FilePlan]) -> None:
    """For files that are as they were. Otherwise the model would be told that the writes stand."""
    for plan in unchanged:
        # Any other call may be about to write.
        _writes_of(plan).filter(call__status=Call.Status.SUCCEEDED).delete()


def take_restored(turn: Turn) -> list[str]:
    """The paths that were put back to before ``turn``, also by an attempt that broke off.

    Each is returned once, so call it in the transaction that reports them.
    """
    paths = dict(writes_since(turn).filter(restored=True).values_list("id", "path"))
    Checkpoint.objects.filter(id__in=paths).delete()
    return sorted(set(paths.values()))


def _settle(
    member: Member, workspace: Workspace, plan: FilePlan, consent: str | None
) -> FileOutcome:
    outcome = FileOutcome(plan)
    is_consented = plan.verdict == Verdict.CONFLICT and consent == plan.state
    if is_consented or plan.verdict in (Verdict.RESTORE, Verdict.DELETE):
        outcome = _put_back(workspace, plan)
    if outcome.done:
        record_change(member, "file.restored" if plan.existed else "file.deleted", plan.path)
        _writes_of(plan).update(restored=True, content=None, weight=0)
    return outcome


def _writes_of(plan: FilePlan) -> QuerySet[Checkpoint]:
    return Checkpoint.objects.filter(id__in=[write.id for write in plan.writes])


def _put_back(workspace: Workspace, plan: FilePlan) -> FileOutcome:
    assert plan.sight is not None
    first, saved_as = plan.writes[0], ""
    content = Checkpoint.objects.filter(id=first.id).values_list("content", flat=True).first()
    if plan.existed and content is None:
        return FileOutcome(replace(plan, verdict=Verdict.NOT_KEPT, reason=NOT_KEPT))
    try:
        if plan.verdict == Verdict.CONFLICT and plan.state != NO_FILE:
            saved_as = _set_aside(workspace, plan)
        if content is None:
            workspace.delete(plan.path, expected=plan.sight.stamp)
            workspace.remove_empty_folders(plan.path, first.new_folders)
        else:
            workspace.write(plan.path, zlib.decompress(content), expected=plan.sight.stamp)
    except Changed:
        plan = replace(plan, verdict=Verdict.CONFLICT, reason=CHANGED_SINCE, sight=None)
        return FileOutcome(plan, saved_as=saved_as)
    except Problem as problem:
        plan = replace(plan, verdict=Verdict.NOT_WRITABLE, reason=problem.detail)
        return FileOutcome(plan, saved_as=saved_as)
    return FileOutcome(plan, True, saved_as)


def _set_aside(workspace: Workspace, plan: FilePlan) -> str:
    """Next to the file, where whoever changed it will look, and under the same rules for paths."""
    folder, _, name = plan.path.rpartition("/")
    if look(workspace, plan.path) != plan.sight:
        raise Changed
    with workspace.open(plan.path) as file:
        chunks = iter(partial(file.read, MEGABYTE), b"")
        return workspace.save_as_new(folder, marked(name, SET_ASIDE), chunks)
