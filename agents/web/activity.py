"""What a session is doing now, for the state line and the side panel."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Left
from django.utils import timezone

from agents.kernel.gate import gate
from agents.kernel.handover import AWAITED
from agents.models import Call, EventType, Frame, Mail, Session, Task
from agents.web.gauges import Gauges, read_gauges

QUEUED_CHARACTERS = 300
ENDED_TASKS_LISTED = 10
# A worker takes up due work well within this time.
_TAKEN_WITHIN = timedelta(seconds=3)
_EVENTS_SEARCHED = 200
_REMOVED_PROFILE = "It has been removed, so only tools that change nothing may run."


@dataclass(frozen=True, slots=True)
class State:
    """``name`` picks the sentence in chat/_state.html, and the rest fills it in."""

    name: str
    agent: str = ""
    detail: str = ""
    count: int = 0
    at: datetime | None = None


class Activity:
    def __init__(self, session: Session) -> None:
        self._session = session
        frames = session.frames.filter(Q(status=Frame.Status.RUNNING) | Q(depth=0))
        self._frames = list(frames.select_related("runner").order_by("depth", "id"))
        self.root = self._frames[0]

    @property
    def open_turn_id(self) -> str | None:
        return str(self.root.turn_id) if self.root.status == Frame.Status.RUNNING else None

    @property
    def is_working(self) -> bool:
        return any(frame.can_go_on for frame in self._frames)

    @property
    def frames_with_todos(self) -> list[Frame]:
        return [frame for frame in self._frames if frame.todos]

    @property
    def notes(self) -> list[tuple[str, str]]:
        """As pairs: to a template, a note named "items" would stand in for the method."""
        return list(self._session.scratchpad.items())

    @property
    def holds(self) -> list[str]:
        """What keeps frames from going on: a pause, or a budget's limit."""
        return list(dict.fromkeys(frame.hold["message"] for frame in self._frames if frame.hold))

    @cached_property
    def awaited(self) -> list[Call]:
        """The calls whose results the caller owes, the most urgent first."""
        if not self.root.awaits_caller:
            return []
        calls = Call.objects.filter(AWAITED, turn=self.root.turn_id).only("tool", "expires_at")
        return list(calls.order_by("expires_at", "index"))

    @cached_property
    def gauges(self) -> Gauges:
        return read_gauges(self._session, self.root)

    @cached_property
    def profiles(self) -> list[tuple[str, str]]:
        """Names and descriptions. The session's own is among them, even if it has been removed."""
        profiles, own = gate().profiles(self._session.team_id), self._session.profile
        removed = [(own, _REMOVED_PROFILE)] if own and own not in profiles else []
        return [*profiles.items(), *removed]

    @cached_property
    def tasks(self) -> list[Task]:
        commands = Frame.objects.filter(id=OuterRef("id"), runs_command=True)
        tasks = self._session.tasks.defer("result").order_by("-id")
        tasks = tasks.annotate(runs_command=Exists(commands))
        ended = tasks.filter(status=Task.Status.ENDED)[:ENDED_TASKS_LISTED]
        return [*tasks.filter(status=Task.Status.RUNNING), *ended]

    @cached_property
    def mailbox(self) -> list[Mail]:
        mailbox = self._session.mailbox.select_related("task", "turn", "actor").defer("text")
        return list(mailbox.annotate(start=Left("text", QUEUED_CHARACTERS + 1)).order_by("id"))

    @property
    def queued_authors(self) -> set[UUID]:
        return {mail.actor_id for mail in self.mailbox if mail.task_id is None}

    @cached_property
    def state(self) -> State | None:
        """None while nothing is under way, or while only a person can move things on."""
        foreground = [frame for frame in self._frames if frame.runner_id == self._session.id]
        at_work = [frame for frame in foreground if frame.ready or frame.compacting]
        if (at_work or self.root.compaction_requested) and self._is_unclaimed():
            return State("unclaimed")
        if at_work:
            return self._retry(at_work) or self._work(at_work)
        tasks = {frame.runner_id for frame in self._frames if frame.is_task}
        if tasks and any(frame.waits_until for frame in foreground):
            return State("waiting_for_tasks", count=len(tasks))
        under_way = tasks - {frame.runner_id for frame in self._frames if frame.hold}
        return State("tasks", count=len(under_way)) if under_way else None

    def _is_unclaimed(self) -> bool:
        runner, now = self.root.runner, timezone.now()
        if runner.lease_expires_at:
            return runner.lease_expires_at < now
        return runner.due_at is not None and runner.due_at < now - _TAKEN_WITHIN

    def _retry(self, at_work: list[Frame]) -> State | None:
        """A frame is retrying for as long as that is the last thing it has reported."""
        recent = self._session.events.filter(seq__gt=self._session.last_seq - _EVENTS_SEARCHED)
        last_seqs = dict(recent.order_by("seq").values_list("frame_id", "seq"))
        frames = {last_seqs[frame.id]: frame for frame in at_work if frame.id in last_seqs}
        event = recent.filter(seq__in=list(frames), type=EventType.MODEL_RETRYING).first()
        if event is None:
            return None
        at = event.at + timedelta(seconds=event.data["in_seconds"])
        return State("retrying", _sub_agent(frames[event.seq]), event.data["message"], at=at)

    def _work(self, at_work: list[Frame]) -> State | None:
        if len(at_work) > 1:
            return State("sub_agents", count=sum(not frame.is_root for frame in at_work))
        frame = at_work[0]
        if frame.compacting:
            return State("compacting", _sub_agent(frame))
        running = frame.calls.filter(turn=frame.turn_id, status=Call.Status.RUNNING, deferred=False)
        if tools := list(running.order_by("index").values_list("tool", flat=True)):
            return State("running", _sub_agent(frame), tools[0], count=len(tools) - 1)
        return None if frame.hold else State("thinking", _sub_agent(frame))


def _sub_agent(frame: Frame) -> str:
    if frame.is_root:
        return ""
    return frame.title if frame.checks_goal else frame.agent_path[-1]
