"""What turns did outside the conversation, which no rewind can undo."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from agents.checkpoints.models import Checkpoint
from agents.models import Call
from agents.tools.editing import edit_file, write_file

# Not ``generate_image``: its file can be taken back, but what the image cost cannot.
_FILE_TOOLS = (write_file.name, edit_file.name)


def outside_effects(turn_ids: Collection[UUID]) -> QuerySet[Call]:
    return _changing_calls(turn_ids).exclude(tool__in=_FILE_TOOLS)


def standing_effects(turn_ids: Collection[UUID]) -> QuerySet[Call]:
    """Also the writes of the file tools that were not taken back, and so have a checkpoint yet."""
    is_kept = Exists(Checkpoint.objects.filter(call=Coalesce(OuterRef("copy_of"), OuterRef("id"))))
    return _changing_calls(turn_ids).filter(~Q(tool__in=_FILE_TOOLS) | Q(is_kept))


def _changing_calls(turn_ids: Collection[UUID]) -> QuerySet[Call]:
    """Those that ran or may have, in any frame. A failed one may have got halfway.

    A command that went on as a task is two calls, and only the second ran anything.
    """
    ran = Q(started_at__isnull=False) | Q(status=Call.Status.UNKNOWN) | Q(interrupted=True)
    calls = Call.objects.filter(ran, turn__in=turn_ids, changes=True)
    return calls.exclude(child__runs_command=True).defer("result", "output").order_by("id")
