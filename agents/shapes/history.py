"""Frames, and what their histories hold."""

from typing import Annotated, Any

from typing_extensions import TypedDict

from agents.context.parts import reasoning_of, search_of
from agents.models import Call, Frame, Message, ModelCall, Outcome, Summary
from agents.providers.types import Search
from agents.shapes.values import show_id, show_time
from signoff.api.hints import among, named

Attachments = list[Annotated[dict[str, Any], named("Attachment")]]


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


class SummaryData(TypedDict):
    id: str
    frame: str
    covers: int
    text: str
    rewound: bool
    applied_at: str | None


def show_summary(summary: Summary) -> SummaryData:
    return SummaryData(
        id=str(summary.id),
        frame=str(summary.frame_id),
        covers=summary.covers,
        text=summary.text,
        rewound=summary.rewound,
        applied_at=show_time(summary.applied_at),
    )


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
