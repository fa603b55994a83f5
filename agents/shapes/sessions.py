"""A session, its turns and tasks, and what waits to enter them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from agents.models import Mail, Outcome, Session, Task, Turn
from agents.shapes.history import Attachments
from agents.shapes.values import show_id, show_time
from agents.usage import UsageData, usage_by_turn
from signoff.api.hints import among


class SessionData(TypedDict):
    id: str
    agent: str
    title: str
    model: str | None
    """What it was switched to. If this is null or cannot be used, its agent's holds."""
    owner: str
    unattended: bool
    source: Annotated[str, among(Session.Source)]
    label: str | None
    """The server's word for a schedule or a trigger. Otherwise it is the caller's."""
    formatting: str | None
    profile: str | None
    planning: bool
    """Whether it is in plan mode."""
    untrusted: list[str]
    """The sources of untrusted content that it has read."""
    forked_from: str | None
    """The session that it started as a copy of. That may be private, or deleted."""
    active_turn: str | None
    """The turn that is running or waiting."""
    last_seq: int
    """Of its latest event."""
    created_at: str
    updated_at: str
    last_message_at: str


def show_sessions(sessions: Sequence[Session]) -> list[SessionData]:
    open_turns = Turn.objects.filter(session__in=sessions, status__in=Turn.OPEN)
    active = dict(open_turns.values_list("session", "id"))
    return [
        SessionData(
            id=str(session.id),
            agent=session.agent.name,
            title=session.title,
            model=session.model or None,
            owner=session.owner.username,
            unattended=session.unattended,
            source=session.source,
            label=session.label or None,
            formatting=session.formatting or None,
            profile=session.profile or None,
            planning=session.planning,
            untrusted=session.untrusted,
            forked_from=session.forked_from,
            active_turn=show_id(active.get(session.id)),
            last_seq=session.last_seq,
            created_at=session.created_at.isoformat(),
            updated_at=session.updated_at.isoformat(),
            last_message_at=session.last_message_at.isoformat(),
        )
        for session in sessions
    ]


class ErrorData(TypedDict):
    code: str
    message: str
    retryable: bool


class WaitData(TypedDict):
    kind: Literal["approval", "answer", "result", "hold", "tasks"]
    """A `result` is the caller's to post. A `hold` is a pause or a budget's limit."""
    call: str | None


class TurnData(TypedDict):
    id: str
    session: str
    actor: str
    origin: Annotated[str, among(Turn.Origin)]
    continues: str | None
    """For a retry, the turn that began the work."""
    copy_of: str | None
    """In a fork, the turn that really took place. Only that one has usage."""
    rewound: bool
    """If so, no model is shown it again. What its calls did still stands."""
    status: Annotated[str, among(Turn.Status)]
    waiting_for: list[WaitData]
    outcome: Annotated[str, among(Outcome)] | None
    output: str | None
    """The final answer."""
    structured_output: Any
    """The answer as the message's `output_schema` asked for it."""
    error: ErrorData | None
    usage: UsageData
    created_at: str
    started_at: str | None
    ended_at: str | None


def show_turns(turns: Sequence[Turn]) -> list[TurnData]:
    usage = usage_by_turn(turn.id for turn in turns)
    return [show_turn(turn, usage[turn.id]) for turn in turns]


def show_turn(turn: Turn, usage: UsageData) -> TurnData:
    return TurnData(
        id=str(turn.id),
        session=str(turn.session_id),
        actor=turn.actor.username,
        origin=turn.origin,
        continues=show_id(turn.continues),
        copy_of=show_id(turn.copy_of),
        rewound=turn.rewound,
        status=turn.status,
        waiting_for=turn.waiting_for or [],
        outcome=turn.outcome or None,
        output=turn.output if turn.ended_at else None,
        structured_output=turn.structured_output,
        error=turn.error,
        usage=usage,
        created_at=turn.created_at.isoformat(),
        started_at=show_time(turn.started_at),
        ended_at=show_time(turn.ended_at),
    )


class DeclarationData(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]
    parallel: bool
    untrusted: bool
    timeout_seconds: int


class ExtrasData(TypedDict):
    turn: str
    context: str | None
    tools: list[DeclarationData]
    output_schema: dict[str, Any] | None


def show_extras(turn: Turn) -> ExtrasData:
    """They are no part of ``TurnData``, which every event about the turn repeats."""
    return ExtrasData(
        turn=str(turn.id),
        context=turn.context or None,
        tools=turn.caller_tools or [],
        output_schema=turn.output_schema,
    )


class TaskData(TypedDict):
    id: str
    turn: str
    title: str
    status: Annotated[str, among(Task.Status)]
    outcome: Annotated[str, among(Outcome)] | None
    result: str | None
    created_at: str
    ended_at: str | None


def show_task(task: Task) -> TaskData:
    return TaskData(
        id=str(task.id),
        turn=str(task.turn_id),
        title=task.title,
        status=task.status,
        outcome=task.outcome or None,
        result=task.result if task.ended_at else None,
        created_at=task.created_at.isoformat(),
        ended_at=show_time(task.ended_at),
    )


class MailData(TypedDict):
    id: str
    turn: str | None
    kind: str | None
    author: str | None
    task: str | None
    text: str
    attachments: Attachments
    created_at: str


def show_mail(mail: Mail) -> MailData:
    return MailData(
        id=str(mail.id),
        turn=show_id(mail.turn_id),
        kind=mail.kind or None,
        author=None if mail.task_id else mail.actor.username,
        task=show_id(mail.task_id),
        text=mail.text,
        attachments=mail.attachments or [],
        created_at=mail.created_at.isoformat(),
    )
