"""What each type of event holds, and what it does to a snapshot."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from agents import shapes
from agents.goals.shapes import GoalChangeData, GoalSpendData
from agents.models import EventType
from agents.planning.shapes import PlanData
from agents.rewinding.shapes import RewoundData
from signoff.api.hints import Hint, among


def family(word: str) -> Hint:
    return among(type for type in EventType if type.startswith(f"{word}."))


class Happening(TypedDict):
    turn: str | None
    frame: str | None
    at: str


class Stored(Happening):
    seq: int
    """Counts a session's events from 1, without gaps."""


class Live(Happening):
    seq: None
    """It is not stored, so only streams and sockets have it."""


class SessionUpdate(TypedDict):
    title: str
    model: str | None
    profile: str | None
    planning: bool
    untrusted: list[str]
    changed: str
    """Which of the five."""
    by: str | None


class SessionEvent(Stored):
    """Set the session's `title`, `model`, `profile`, `planning` and `untrusted`."""

    type: Annotated[str, among([EventType.SESSION_UPDATED])]
    data: SessionUpdate


class RewindEvent(Stored):
    """Set `rewound` on the summaries, the turns, and those turns' messages and calls."""

    type: Annotated[str, among([EventType.SESSION_REWOUND])]
    data: RewoundData


class TurnEvent(Stored):
    """Replace the turn. The root frame runs from `turn.started` to `turn.ended`."""

    type: Annotated[str, family("turn")]
    data: shapes.TurnData


class MailEvent(Stored):
    """Put the message in the mailbox, or take it out."""

    type: Annotated[str, among([EventType.MESSAGE_QUEUED, EventType.MESSAGE_WITHDRAWN])]
    data: shapes.MailData


class MessageEvent(Stored):
    """Add the message, and take mail with its id out of the mailbox."""

    type: Annotated[str, among([EventType.MESSAGE_ADDED])]
    data: shapes.MessageData


class FrameEvent(Stored):
    """Replace the frame. Only a child starts and ends."""

    type: Annotated[str, family("frame")]
    data: shapes.FrameData


class CallEvent(Stored):
    """Replace the call."""

    type: Annotated[str, family("call")]
    data: shapes.CallData


class TaskEvent(Stored):
    """Replace the task."""

    type: Annotated[str, family("task")]
    data: shapes.TaskData


class TodosUpdate(TypedDict):
    todos: list[shapes.TodoData]


class TodosEvent(Stored):
    """Replace the frame's todos."""

    type: Annotated[str, family("todos")]
    data: TodosUpdate


class ScratchpadUpdate(TypedDict):
    key: str
    value: str


class ScratchpadEvent(Stored):
    """Set the note. An empty value removes it."""

    type: Annotated[str, family("scratchpad")]
    data: ScratchpadUpdate


class PlanEvent(Stored):
    """Replace the plan."""

    type: Annotated[str, family("plan")]
    data: PlanData


class GoalEvent(Stored):
    """Replace the goal, leaving out `by`. After `goal.cleared` there is none."""

    type: Annotated[str, among(t for t in EventType if t.startswith("goal.") and t != "goal.spent")]
    data: GoalChangeData


class GoalSpendEvent(Stored):
    """Set the goal's `tokens` and `cost`."""

    type: Annotated[str, among([EventType.GOAL_SPENT])]
    data: GoalSpendData


class CompactionStart(TypedDict):
    reason: str
    tokens: int
    window: int


class CompactionStartEvent(Stored):
    """The frame is compacting."""

    type: Annotated[str, among([EventType.COMPACTION_STARTED])]
    data: CompactionStart


class CompactionEnd(TypedDict):
    reason: str
    status: Annotated[str, among(["done", "failed", "cancelled"])]
    summary: NotRequired[shapes.SummaryData]
    tokens_before: NotRequired[int]
    tokens_after: NotRequired[int]
    message: NotRequired[str]
    """Why it failed."""


class CompactionEndEvent(Stored):
    """The frame is no longer compacting. Add the summary, if there is one."""

    type: Annotated[str, among([EventType.COMPACTION_ENDED])]
    data: CompactionEnd


class Cause(TypedDict):
    code: str
    message: str


class ModelRetry(Cause):
    model: str
    in_seconds: float


class ModelEvent(Stored):
    """Discard the frame's streamed text."""

    type: Annotated[str, family("model")]
    data: ModelRetry


class Notice(Cause):
    call: NotRequired[str]
    status: NotRequired[str]
    result: NotRequired[str]
    """With `status`, what came for a call that had ended."""
    attachments: NotRequired[list[str]]
    user: NotRequired[str | None]
    access: NotRequired[str]


class NoticeEvent(Stored):
    """It is for people, and changes nothing."""

    type: Annotated[str, among([EventType.NOTICE])]
    data: Notice


class Delta(TypedDict):
    text: str
    offset: int
    """Counted in code points."""


class DeltaEvent(Live):
    """More of the answer that a model is writing.

    On one connection they have no gaps: a client that joins in mid-answer first gets the text so
    far, at offset 0. The frame's next assistant message replaces the streamed text.
    """

    type: Annotated[str, among(["text.delta", "reasoning.delta"])]
    data: Delta


class OutputDelta(Delta):
    call: str


class OutputEvent(Live):
    """More from a running command, until the call's result replaces it.

    A flood is cut to its last 16,000 characters, so the offsets may jump.
    """

    type: Annotated[str, among(["output.delta"])]
    data: OutputDelta


class AccessEvent(Live):
    """The caller has lost access, and the stream or the socket is closed."""

    type: Annotated[str, among(["access.ended"])]
    data: Cause


EVENTS = (
    SessionEvent,
    RewindEvent,
    TurnEvent,
    MailEvent,
    MessageEvent,
    FrameEvent,
    CallEvent,
    TaskEvent,
    TodosEvent,
    ScratchpadEvent,
    PlanEvent,
    GoalEvent,
    GoalSpendEvent,
    CompactionStartEvent,
    CompactionEndEvent,
    ModelEvent,
    NoticeEvent,
    DeltaEvent,
    OutputEvent,
    AccessEvent,
)
