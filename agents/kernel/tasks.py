"""Starting and stopping background tasks. A task that ends by itself does so in ``frames``."""

from collections.abc import Iterable

from django.db.models import QuerySet

from agents.kernel.change import Change
from agents.kernel.endings import CANCELLED
from agents.kernel.frames import close_frame, end_task
from agents.models import EventType, Frame, Runner, Task
from agents.shapes import show_task


def start_task(change: Change, caller: Frame, title: str) -> Task:
    assert caller.turn_id is not None
    task = Task(session=change.session, turn_id=caller.turn_id, title=title, created_at=change.now)
    change.insert(task)
    change.insert(Runner(id=task.id, session=change.session))
    change.report(EventType.TASK_STARTED, caller, show_task(task))
    return task


def running_tasks(change: Change) -> QuerySet[Task]:
    return Task.objects.filter(session=change.session.id, status=Task.Status.RUNNING).order_by("id")


def with_descendants(change: Change, task: Task) -> list[Task]:
    """The task, then the running tasks that it started, directly or not."""
    frames = Frame.objects.filter(turn=task.turn_id, depth__gt=0).order_by("depth")
    beneath = {task.id}
    for frame_id, parent_id in frames.values_list("id", "parent"):
        if parent_id in beneath:
            beneath.add(frame_id)
    return [task, *running_tasks(change).filter(id__in=beneath - {task.id})]


def stop_tasks(change: Change, tasks: Iterable[Task]) -> list[Task]:
    """Their ends start nothing. It is for the caller to tell the model."""
    frames = Frame.objects.filter(id__in=[task.id for task in tasks]).order_by("id")
    return [end_task(change, frame, close_frame(change, frame, CANCELLED)) for frame in frames]
