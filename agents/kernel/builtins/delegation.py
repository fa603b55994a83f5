from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from agents.context import texts
from agents.kernel.builtins.base import Scope, kernel_tool
from agents.kernel.frames import announce_task, check_room_for_child, progress_of, start_child
from agents.kernel.mailbox import deliver_result
from agents.kernel.messages import add_message
from agents.kernel.tasks import start_task, stop_tasks, with_descendants
from agents.models import Frame, Message, Task
from agents.tools.base import Arguments, ToolError
from signoff.text import dump_json, shorten

_TASKS_LISTED = 100


class Nothing(Arguments):
    pass


class Delegation(Arguments):
    agent: str
    prompt: str = Field(description="The whole job: the agent sees nothing else.", min_length=1)
    title: str = Field(default="", description="A few words for the user.", max_length=200)
    background: bool = Field(
        default=False, description="Return at once. The result comes later as a message."
    )


class TaskId(Arguments):
    id: str


@kernel_tool
def delegate(scope: Scope, arguments: Delegation) -> str | None:
    """Give a job to a sub-agent and get its final answer. Several calls run side by side."""
    change, frame = scope.change, scope.frame
    agent = scope.subagents.get(arguments.agent)
    if agent is None:
        raise ToolError(f"There is no such agent. The agents are: {', '.join(scope.subagents)}.")
    check_room_for_child(frame)
    title = arguments.title or shorten(" ".join(arguments.prompt.split()), 80)
    task = start_task(change, frame, title) if arguments.background else None
    child = start_child(change, frame, scope.call, agent, title=title, task=task)
    add_message(change, child, 0, Message.Role.USER, text=arguments.prompt)
    return texts.TASK_STARTED.format(id=task.id) if task else None


@kernel_tool
def list_agents(scope: Scope, arguments: Nothing) -> str:
    """List the agents that you can delegate to."""
    agents = scope.subagents.values()
    return dump_json([{"name": agent.name, "description": agent.description} for agent in agents])


@kernel_tool
def list_tasks(scope: Scope, arguments: Nothing) -> str:
    """List this session's background tasks, newest first."""
    tasks = _tasks(scope).order_by("-id")[:_TASKS_LISTED]
    return dump_json(
        [{"id": str(t.id), "title": t.title, "status": t.outcome or t.status} for t in tasks]
    )


@kernel_tool
def read_task(scope: Scope, arguments: TaskId) -> str:
    """Read a background task's result, or its progress so far."""
    task = _find(scope, arguments.id)
    if task.status == Task.Status.ENDED:
        return f"Ended: {task.outcome}.\n\n{task.result}"
    return f"Still running.\n\n{progress_of(Frame.objects.get(id=task.id))}".strip()


@kernel_tool
def stop_task(scope: Scope, arguments: TaskId) -> str:
    """Stop a background task, and the tasks that it started."""
    task = _find(scope, arguments.id)
    if task.status == Task.Status.ENDED:
        return f"It had ended already: {task.outcome}."
    tasks = with_descendants(scope.change, task)
    if any(stopped.id == scope.frame.runner_id for stopped in tasks):
        raise ToolError("You are part of that task. To end your work, give your final answer.")
    stopped = stop_tasks(scope.change, tasks)[0]
    if not scope.frame.is_root:  # The root frame is still expecting a result.
        deliver_result(scope.change, stopped, announce_task(stopped), may_start_turn=False)
    return f"Stopped.\n\n{stopped.result}"


def _tasks(scope: Scope) -> QuerySet[Task]:
    """Another person's tasks run under that person's authority, and are out of reach."""
    assert scope.frame.turn is not None
    return Task.objects.filter(
        session=scope.frame.session_id, turn__actor=scope.frame.turn.actor_id, turn__rewound=False
    )


def _find(scope: Scope, task_id: str) -> Task:
    try:
        return _tasks(scope).get(id=UUID(task_id))
    except (ValueError, Task.DoesNotExist):
        raise ToolError("There is no such task. list_tasks gives the ids.") from None
