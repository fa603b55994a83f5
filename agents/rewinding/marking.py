"""Taking the turns after a point out of the history, with all that they left for the model."""

from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.db.models import Q
from django.utils.module_loading import import_string

from agents import sql
from agents.kernel.change import Change
from agents.kernel.frames import announce_task, end_compaction
from agents.kernel.live import OUTPUT
from agents.kernel.mailbox import deliver_result, withdraw_mail
from agents.kernel.tasks import running_tasks, stop_tasks
from agents.models import Call, EventType, Message, Summary, Turn
from agents.rewinding.points import Point


def rewind_conversation(change: Change, point: Point) -> None:
    """No turn may be open or queued."""
    ids = point.turn_ids
    stop_tasks(change, running_tasks(change).filter(turn__in=ids))
    for mail in change.session.mailbox.filter(task__turn__in=ids).order_by("id"):
        withdraw_mail(change, mail)
    _restore_notes(change, point)
    _restore_root(change, point)
    Turn.objects.filter(id__in=ids).update(rewound=True)
    for model in (Message, Call):
        model.objects.filter(turn__in=ids).update(rewound=True)
    _deliver_again(change, point)
    for listener in _listeners():
        listener(change, point)


def _restore_notes(change: Change, point: Point) -> None:
    """Each event names the turn whose words it holds, so it is rewound or erased with that turn."""
    root, session = point.root, change.session
    if (earlier := point.earlier_todos) and earlier.value != root.todos:
        change.update(root, todos=earlier.value)
        data = {"todos": earlier.value}
        change.emit(EventType.TODOS_UPDATED, data, turn=earlier.turn_id, frame=root.id)
    for key, (value, turn_id) in point.earlier_notes.items():
        if value != session.scratchpad.get(key, ""):
            data = {"key": key, "value": value}
            change.emit(EventType.SCRATCHPAD_UPDATED, data, turn=turn_id, frame=root.id)
    change.update(session, scratchpad=point.scratchpad(session.scratchpad))


def _restore_root(change: Change, point: Point) -> None:
    """A holder that is compacting finds the frame on another turn, and drops the work."""
    root = point.root
    end_compaction(change, root, {"status": "cancelled"})
    change.update(
        root,
        turn_id=point.previous_turn_id,
        gaps=_with_gap(root.gaps, point.position, sql.next_position(root.id)),
        summary=point.summary,
        trimmed_before=point.trimmed_before,
        loaded_tools=point.loaded_tools,
        compaction_requested=False,
    )
    Summary.objects.filter(id__in=[later.id for later in point.later_summaries]).update(
        rewound=True
    )
    root.summaries.filter(applied_at=None).delete()
    change.wake(root.runner_id)


def _with_gap(gaps: list[list[int]], start: int, end: int) -> list[list[int]]:
    """The new gap reaches the history's end, so it swallows every gap that it touches."""
    apart = [gap for gap in gaps if gap[1] < start]
    return [*apart, [min([start, *(gap[0] for gap in gaps[len(apart) :])]), end]]


def _deliver_again(change: Change, point: Point) -> None:
    """The history still expects the results of earlier tasks that only later turns heard of."""
    read = Message.objects.filter(turn__in=point.turn_ids, role=Message.Role.TASK)
    ended = [
        data["id"] for data in point.since(EventType.TASK_ENDED).values_list("data", flat=True)
    ]
    unread = change.session.mailbox.exclude(task=None).exclude(kind=OUTPUT)
    tasks = change.session.tasks.filter(
        Q(id__in=read.exclude(kind=OUTPUT).values("task")) | Q(id__in=ended), turn__rewound=False
    )
    for task in tasks.exclude(id__in=unread.values("task")).order_by("ended_at"):
        deliver_result(change, task, announce_task(task), may_start_turn=False)


@cache
def _listeners() -> list[Callable[[Change, Point], None]]:
    """Each is called in the rewind's transaction, once the rows are marked."""
    return [import_string(name) for name in settings.REWIND_LISTENERS]
