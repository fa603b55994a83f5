"""Stopping a turn or a task, from any process.

The stop is complete when its transaction commits, whether or not a worker is alive. The holder
of the lease then finds its frames ended, and drops the stream or the tool that it had under way.
"""

from agents.context import texts
from agents.kernel.change import Change
from agents.kernel.endings import CANCELLED
from agents.kernel.frames import announce_task, end_frame
from agents.kernel.mailbox import deliver_result, root_frame, withdraw_mail
from agents.kernel.tasks import running_tasks, stop_tasks, with_descendants
from agents.kernel.turns import end_turn
from agents.models import Mail, Task, Turn
from signoff.text import dump_json


def cancel_turn(change: Change, turn: Turn) -> None:
    """For a turn that has ended, this only stops the tasks that outlived it."""
    tasks = stop_tasks(change, running_tasks(change).filter(turn=turn.id))
    if turn.status in Turn.OPEN:
        note = texts.INTERRUPTED
        if tasks:
            note += texts.TASKS_STOPPED.format(titles=dump_json([task.title for task in tasks]))
        end_frame(change, root_frame(change), CANCELLED, note=note)
    elif turn.status == Turn.Status.QUEUED:
        _withdraw(change, turn)
    else:
        _tell_model(change, tasks)


def cancel_task(change: Change, task: Task) -> None:
    if task.status == Task.Status.RUNNING:
        _tell_model(change, stop_tasks(change, with_descendants(change, task)))


def cancel_everything(change: Change) -> None:
    """Mail goes first, and the open turn last. Otherwise each end would start another turn."""
    for mail_id in change.session.mailbox.order_by("id").values_list("id", flat=True):
        withdraw_mail(change, Mail.objects.get(id=mail_id))
    stop_tasks(change, running_tasks(change))
    unended = change.session.turns.exclude(status=Turn.Status.ENDED)
    for turn in sorted(unended, key=lambda turn: turn.status in Turn.OPEN):
        cancel_turn(change, turn)


def _withdraw(change: Change, turn: Turn) -> None:
    for mail in turn.mailbox.filter(task=None).order_by("id"):
        withdraw_mail(change, mail)
    if turn.status == Turn.Status.QUEUED:  # It holds results of tasks, and those are kept.
        end_turn(change, root_frame(change), turn, CANCELLED)


def _tell_model(change: Change, stopped: list[Task]) -> None:
    for task in stopped:
        deliver_result(change, task, announce_task(task), may_start_turn=False)
