"""What turns did outside the conversation, which no rewind can undo."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from agents.checkpoints.models import Checkpoint
from agents.kernel.builtins.delegation import delegate
from agents.models import Call, Turn
from agents.tools.editing import edit_file, write_file

# Not ``generate_image``: its file can be taken back, but what the image cost cannot.
_FILE_TOOLS = (write_file.name, edit_file.name)


def outside_effects(turn_ids: Collection[UUID]) -> QuerySet[Call]:
    return _changing_calls(turn_ids).exclude(tool__in=_FILE_TOOLS)


def standing_effects(turn_ids: Collection[UUID]) -> QuerySet[Call]:
    """Also the writes of the file tools that were not taken back."""
    return _changing_calls(turn_ids).exclude(taken_back(_FILE_TOOLS))


def taken_back(tools: Collection[str]) -> Q:
    """Matches the calls to these tools whose write was undone, and so has no checkpoint left.

    A fork's copy goes by its original. If that has been deleted, the write counts as standing.
    """
    original = Coalesce(OuterRef("copy_of"), OuterRef("id"))
    is_kept = Exists(Checkpoint.objects.filter(call=original, restored=False))
    return Q(Exists(Call.objects.filter(id=original)), ~is_kept, tool__in=tools)


def doubts_of(turn_ids: Collection[UUID]) -> list[str]:
    """The calls that may have run, for the turn that takes the place of these.

    A copied turn also stands for its original's sub-agents, and for what that had inherited.
    """
    copies = Turn.objects.filter(id__in=turn_ids).exclude(copy_of=None)
    delegated = Q(turn__in=copies.values("copy_of"), frame__depth__gt=0)
    ids = {id for ids in copies.values_list("doubts", flat=True) for id in ids or ()}
    for which in (Q(turn__in=turn_ids), delegated):
        ids.update(map(str, Call.objects.filter(Call.IN_DOUBT, which).values_list("id", flat=True)))
    return sorted(ids)


def receipt_of(effect: Call) -> UUID | None:
    """None for a copied ``delegate``, which stands for the calls of sub-agents."""
    if effect.tool == delegate.name:
        return None
    return effect.carries_on or effect.copy_of or effect.id


def _changing_calls(turn_ids: Collection[UUID]) -> QuerySet[Call]:
    """Those that ran or may have, in any frame. A failed one may have got halfway.

    A command that went on as a task is two calls, and only the second ran anything.
    """
    ran = Q(started_at__isnull=False) | Q(status=Call.Status.UNKNOWN) | Q(interrupted=True)
    calls = Call.objects.filter(ran, turn__in=turn_ids, changes=True)
    return calls.exclude(child__runs_command=True).defer("result", "output").order_by("id")
