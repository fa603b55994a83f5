"""Stacking a frame, and ending one with all that it was doing."""

from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings

from agents import sql
from agents.context import texts
from agents.context.history import load_entries
from agents.context.sizes import excerpt
from agents.goals.verdicts import conclude_check
from agents.kernel.calls import end_call, output_so_far, settle_call
from agents.kernel.change import Change
from agents.kernel.drafts import keep_draft
from agents.kernel.endings import CANCELLED, Ending
from agents.kernel.gate import gate
from agents.kernel.holds import clear_hold
from agents.kernel.mailbox import deliver_result
from agents.kernel.messages import add_message
from agents.kernel.turns import end_turn
from agents.models import Agent, Call, EventType, Frame, Message, Outcome, Task
from agents.shapes import show_frame, show_task
from agents.tools.base import ToolError
from signoff.ids import new_id

_ROUNDS_OF_PROGRESS = 5


def check_room_for_child(parent: Frame, *, runs_command: bool = False) -> None:
    limits = settings.LIMITS
    if parent.depth >= limits.frame_depth and not runs_command:
        raise ToolError(texts.TOO_DEEP.format(limit=limits.frame_depth))
    if Frame.objects.filter(turn=parent.turn_id, depth__gt=0).count() >= limits.frames_per_turn:
        raise ToolError(texts.TOO_MANY_FRAMES.format(limit=limits.frames_per_turn))


def start_child(
    change: Change,
    parent: Frame,
    call: Call,
    agent: Agent,
    *,
    title: str,
    task: Task | None = None,
    runs_command: bool = False,
    checks_goal: bool = False,
) -> Frame:
    """The caller gives it its first message."""
    is_sub_agent = not (runs_command or checks_goal)
    child = Frame(
        id=task.id if task else new_id(),
        session_id=parent.session_id,
        runner_id=task.id if task else parent.runner_id,
        parent=parent,
        call=call,
        agent=agent,
        agent_path=[*parent.agent_path, agent.name] if is_sub_agent else parent.agent_path,
        depth=parent.depth + 1,
        title=title,
        runs_command=runs_command,
        checks_goal=checks_goal,
        turn_id=parent.turn_id,
        status=Frame.Status.RUNNING,
        ready=True,
    )
    change.insert(child)
    change.report(EventType.FRAME_STARTED, child, show_frame(child))
    change.wake(child.runner_id)
    return child


def end_frame(change: Change, frame: Frame, ending: Ending, *, note: str = "") -> None:
    """End the frame and those beneath it, and hand the ending to whoever waits for it.

    ``note`` is left in the history for the next turn's model.
    """
    ending = close_frame(change, frame, ending)
    if frame.is_root:
        assert frame.turn is not None
        if note:
            position = sql.next_position(frame.id)
            add_message(change, frame, position, Message.Role.NOTE, kind="interrupted", text=note)
        end_turn(change, frame, frame.turn, ending)
    elif frame.is_task:
        task = end_task(change, frame, ending)
        deliver_result(change, task, announce_task(task), may_start_turn=True)
    elif frame.checks_goal:
        assert frame.call is not None
        settle_call(change, frame.call, *conclude_check(change, frame, ending))
    else:
        assert frame.call is not None
        status = (
            Call.Status.SUCCEEDED if ending.outcome == Outcome.COMPLETED else Call.Status.FAILED
        )
        settle_call(change, frame.call, status, _report(frame, ending))


def close_frame(change: Change, frame: Frame, ending: Ending) -> Ending:
    """Leave the frame with a valid history and nothing under way. Return the ending in full."""
    assert frame.status == Frame.Status.RUNNING
    if frame.hold or ending.outcome != Outcome.COMPLETED:
        gate().withdraw(change, frame)
    if frame.hold:
        clear_hold(change, frame)
    if ending.outcome != Outcome.COMPLETED:
        _cancel_calls(change, frame)
        keep_draft(change, frame)
        end_compaction(change, frame, {"status": "cancelled"})
    if ending.output is None:
        ending = replace(ending, output=_last_words(frame))
    if not frame.is_root:
        change.update(frame, status=Frame.Status.ENDED, outcome=ending.outcome, ready=False)
        change.report(EventType.FRAME_ENDED, frame, show_frame(frame))
        change.wake(frame.runner_id)
    return ending


def end_task(change: Change, frame: Frame, ending: Ending) -> Task:
    task = Task.objects.select_related("turn__actor").get(id=frame.id)
    result = _report(frame, ending)
    change.update(
        task, status=Task.Status.ENDED, outcome=ending.outcome, result=result, ended_at=change.now
    )
    change.report(EventType.TASK_ENDED, frame, show_task(task))
    return task


def announce_task(task: Task) -> str:
    return texts.TASK_ENDED.format(
        id=task.id, title=task.title, outcome=task.outcome, result=task.result
    )


def end_compaction(change: Change, frame: Frame, data: dict[str, object]) -> None:
    if reason := frame.compacting:
        change.update(frame, compacting="")
        change.report(EventType.COMPACTION_ENDED, frame, {"reason": reason, **data})


def progress_of(frame: Frame) -> str:
    """The frame's last few rounds, in brief, or what its command has printed."""
    if frame.runs_command:
        call = frame.calls.get()
        return call.output["text"] if call.output else call.result
    entries = load_entries(frame, sql.next_position(frame.id) - _ROUNDS_OF_PROGRESS)
    lines = []
    for entry in (entry for entry in entries if entry.is_answer):
        lines.append(excerpt(entry.message.text, 4000))
        lines += [f"{c.tool} ({c.status}): {excerpt(c.result, 500)}" for c in entry.calls[:10]]
    return "\n".join(filter(None, lines))


def _cancel_calls(change: Change, frame: Frame) -> None:
    open_calls = Call.objects.filter(turn=frame.turn_id, frame=frame.id, ended_at=None)
    calls: Sequence[Call] = list(open_calls.order_by("index"))
    if not calls:
        return
    for child in Frame.objects.filter(call__in=calls, status=Frame.Status.RUNNING).order_by("id"):
        close_frame(change, child, CANCELLED)
    for call in calls:
        if call.deferred and not call.by_caller:
            result = texts.STOPPED_WAITING
        else:
            result = texts.STOPPED_RUNNING if call.started_at else texts.NOT_RUN
        end_call(change, call, Call.Status.CANCELLED, result + output_so_far(call))


def _last_words(frame: Frame) -> str:
    said = frame.messages.filter(turn=frame.turn_id, role=Message.Role.ASSISTANT).exclude(text="")
    return said.order_by("position").values_list("text", flat=True).last() or ""


def _report(frame: Frame, ending: Ending) -> str:
    if frame.runs_command:
        return progress_of(frame)
    if ending.outcome == Outcome.COMPLETED:
        return ending.output or ""
    cause = ending.error["message"] if ending.error else ""
    report = texts.CHILD_UNFINISHED.format(outcome=ending.outcome, cause=cause).strip()
    progress = progress_of(frame)
    return report + texts.CHILD_SO_FAR.format(progress=progress) if progress else report
