"""Rows as programs see them. The API, events and snapshots all use these shapes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from typing_extensions import TypedDict

from agents.context.parts import reasoning_of, search_of
from agents.models import (
    Agent,
    Call,
    Frame,
    LanguageModel,
    Mail,
    Message,
    ModelCall,
    Outcome,
    Session,
    Summary,
    Task,
    Turn,
)
from agents.providers.types import Search
from agents.usage import UsageData, usage_by_turn
from signoff.api.hints import among, named

Attachments = list[Annotated[dict[str, Any], named("Attachment")]]


class AgentData(TypedDict):
    id: str
    name: str
    description: str


class ModelData(TypedDict):
    name: str
    context_window: int
    vision: bool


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


class ErrorData(TypedDict):
    code: str
    message: str
    retryable: bool


class WaitData(TypedDict):
    kind: Literal["approval", "answer", "result", "hold", "tasks"]
    """A `result` is the caller's to post. A `hold` is a pause or a budget's limit."""
    call: str | None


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


class HoldData(TypedDict):
    code: str
    message: str


class TodoData(TypedDict):
    content: str
    status: str


class FrameData(TypedDict):
    id: str
    parent: str | None
    call: str | None
    task: str | None
    agent: str
    agent_path: list[str]
    title: str
    depth: int
    """0 for the root."""
    status: Annotated[str, among(Frame.Status)]
    outcome: Annotated[str, among(Outcome)] | None
    checks_goal: bool
    """It judges a claim that the goal is done, and may only read."""
    todos: list[TodoData]
    compacting: bool
    hold: HoldData | None
    """The budget or pause that it waits for."""


class MessageData(TypedDict):
    id: str
    frame: str
    turn: str
    position: int
    role: Annotated[str, among(Message.Role)]
    kind: str | None
    author: str | None
    task: str | None
    text: str
    attachments: Attachments
    reasoning: str
    search: Search | None
    """What a web search by the model's provider asked and found."""
    rewound: bool
    created_at: str


class MailData(TypedDict):
    id: str
    turn: str | None
    kind: str | None
    author: str | None
    task: str | None
    text: str
    attachments: Attachments
    created_at: str


class CallData(TypedDict):
    id: str
    frame: str
    turn: str
    message: str
    tool: str
    arguments: dict[str, Any]
    asked_arguments: dict[str, Any] | None
    """The model's own, if an approver has edited them."""
    status: Annotated[str, among(Call.Status)]
    copy_of: str | None
    """In a fork, the call that was really made. Only that one has a receipt."""
    by_caller: bool
    """Whether the caller runs it. If so, the next two are set once it may."""
    idempotency_key: str | None
    expires_at: str | None
    result: str | None
    attachments: Attachments
    rewound: bool
    started_at: str | None
    ended_at: str | None


class TaskData(TypedDict):
    id: str
    turn: str
    title: str
    status: Annotated[str, among(Task.Status)]
    outcome: Annotated[str, among(Outcome)] | None
    result: str | None
    created_at: str
    ended_at: str | None


class SummaryData(TypedDict):
    id: str
    frame: str
    covers: int
    text: str
    rewound: bool
    applied_at: str | None


class ModelCallData(TypedDict):
    id: str
    turn: str | None
    frame: str
    purpose: str
    model: str
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    searches: int
    cost: float | None
    first_token_ms: int | None
    duration_ms: int | None
    error: str | None
    cache_miss: str | None
    created_at: str


def show_id(value: UUID | None) -> str | None:
    return str(value) if value else None


def show_time(value: datetime | None) -> str | None:
    return value.isoformat() if value else None


def show_agent(agent: Agent) -> AgentData:
    return AgentData(id=str(agent.id), name=agent.name, description=agent.description)


def show_model(model: LanguageModel) -> ModelData:
    return ModelData(name=model.name, context_window=model.context_window, vision=model.vision)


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


def show_extras(turn: Turn) -> ExtrasData:
    """They are no part of ``TurnData``, which every event about the turn repeats."""
    return ExtrasData(
        turn=str(turn.id),
        context=turn.context or None,
        tools=turn.caller_tools or [],
        output_schema=turn.output_schema,
    )


def show_frame(frame: Frame) -> FrameData:
    return FrameData(
        id=str(frame.id),
        parent=show_id(frame.parent_id),
        call=show_id(frame.call_id),
        task=None if frame.runner_id == frame.session_id else str(frame.runner_id),
        agent=frame.agent_path[-1],
        agent_path=frame.agent_path,
        title=frame.title,
        depth=frame.depth,
        status=frame.status,
        outcome=frame.outcome or None,
        checks_goal=frame.checks_goal,
        todos=frame.todos,
        compacting=bool(frame.compacting),
        hold=frame.hold and HoldData(code=frame.hold["code"], message=frame.hold["message"]),
    )


def show_message(message: Message) -> MessageData:
    return MessageData(
        id=str(message.id),
        frame=str(message.frame_id),
        turn=str(message.turn_id),
        position=message.position,
        role=message.role,
        kind=message.kind or None,
        author=message.author.username if message.author else None,
        task=show_id(message.task_id),
        text=message.text,
        attachments=message.attachments or [],
        reasoning=reasoning_of(message),
        search=search_of(message),
        rewound=message.rewound,
        created_at=message.created_at.isoformat(),
    )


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


def show_call(call: Call) -> CallData:
    return CallData(
        id=str(call.id),
        frame=str(call.frame_id),
        turn=str(call.turn_id),
        message=str(call.message_id),
        tool=call.tool,
        arguments=call.arguments,
        asked_arguments=call.asked_arguments,
        status=call.status,
        copy_of=show_id(call.copy_of),
        by_caller=call.by_caller,
        idempotency_key=call.idempotency_key if call.expires_at else None,
        expires_at=show_time(call.expires_at),
        result=None if call.is_open else call.result,
        attachments=call.attachments,
        rewound=call.rewound,
        started_at=show_time(call.started_at),
        ended_at=show_time(call.ended_at),
    )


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


def show_summary(summary: Summary) -> SummaryData:
    return SummaryData(
        id=str(summary.id),
        frame=str(summary.frame_id),
        covers=summary.covers,
        text=summary.text,
        rewound=summary.rewound,
        applied_at=show_time(summary.applied_at),
    )


def show_model_call(call: ModelCall) -> ModelCallData:
    return ModelCallData(
        id=str(call.id),
        turn=show_id(call.turn_id),
        frame=str(call.frame_id),
        purpose=call.purpose,
        model=call.model,
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        cached_tokens=call.cached_tokens,
        searches=call.searches,
        cost=None if call.cost is None else float(call.cost),
        first_token_ms=call.first_token_ms,
        duration_ms=call.duration_ms,
        error=call.error or None,
        cache_miss=call.cache_miss or None,
        created_at=call.created_at.isoformat(),
    )
