"""Turning plan mode on or off under work that is going on. The session is locked."""

from django.db.models import QuerySet

from agents.kernel.cancelling import cancel_task
from agents.kernel.change import Change
from agents.kernel.gate import gate
from agents.kernel.session_updates import set_planning
from agents.kernel.tasks import running_tasks
from agents.models import Call, Task


def switch_planning(change: Change, planning: bool, username: str | None) -> None:
    set_planning(change, planning, username)
    if planning:
        for task in running_commands(change):
            cancel_task(change, task)
    gate().heed_plan_mode(change)


def running_commands(change: Change) -> QuerySet[Task]:
    """A sub-agent comes before the gate with each call. These tasks would never do so again."""
    tasks = running_tasks(change)
    calls = Call.objects.filter(frame__in=tasks.values("id"), frame__runs_command=True)
    return tasks.filter(id__in=calls.filter(changes=True).values("frame"))
