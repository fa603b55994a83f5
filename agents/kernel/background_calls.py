"""A tool call that goes on in the background, such as a shell command.

It is a task whose frame holds that one call and asks no model. So it is judged again, recovered,
stopped and reported as any call and any task are.
"""

from agents.context import texts
from agents.kernel.change import Change
from agents.kernel.frames import check_room_for_child, start_child
from agents.kernel.messages import add_calls, add_message
from agents.kernel.tasks import start_task
from agents.models import Agent, Call, Frame, Message
from agents.providers.types import Stop

_CARRIED_ON = (
    *("tool", "arguments", "asked_arguments", "edited_by"),
    *("ruling", "advice", "changes", "basis"),
)


def start_command(change: Change, caller: Frame, call: Call, agent: Agent, title: str) -> str:
    """Return the result of the call that asked for it."""
    check_room_for_child(caller, runs_command=True)
    task = start_task(change, caller, title)
    frame = start_child(change, caller, call, agent, title=title, task=task, runs_command=True)
    message = add_message(change, frame, 0, Message.Role.ASSISTANT, kind=Stop.DONE)
    command = Call(
        frame_id=frame.id,
        turn_id=call.turn_id,
        message_id=message.id,
        index=0,
        carries_on=call.id,
        retry_of=call.retry_of,
        **{field: getattr(call, field) for field in _CARRIED_ON},
    )
    add_calls(change, command)
    return texts.TASK_STARTED.format(id=task.id)
