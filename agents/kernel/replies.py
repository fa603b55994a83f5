"""From a model's reply to a message and its calls."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings

from agents.context import texts
from agents.context.history import Entry
from agents.context.parts import pack_parts
from agents.kernel.calls import end_call
from agents.kernel.change import Change
from agents.kernel.messages import add_calls, add_message
from agents.kernel.session_updates import note_untrusted
from agents.kernel.state import FrameState
from agents.models import Call, Message
from agents.providers.search import WEB_SEARCH
from agents.providers.types import Reply, Stop, Text, ToolCall
from signoff.db.rows import make
from signoff.text import load_json, shorten


def add_reply(change: Change, state: FrameState, reply: Reply, message_id: UUID) -> None:
    parts = reply.parts
    if reply.stop is Stop.REFUSAL:
        said = reply.text
        parts = [Text(said if reply.refusal in said else f"{said}\n\n{reply.refusal}".strip())]
    text, layout = pack_parts(parts, reply.attempt.endpoint.identity, reply.search)
    message = add_message(
        change,
        state.frame,
        state.history.length,
        Message.Role.ASSISTANT,
        id=message_id,
        kind=reply.stop,
        text=text,
        layout=layout,
    )
    if reply.search:
        # The calls of this very reply may already be steered by what it found.
        note_untrusted(change, WEB_SEARCH)
    asked = [part for part in parts if isinstance(part, ToolCall)]
    calls = _request_calls(change, message, asked, cut_off=reply.stop is Stop.LENGTH)
    state.history.entries.append(Entry(message, calls))


def _request_calls(
    change: Change, message: Message, asked: Sequence[ToolCall], *, cut_off: bool
) -> list[Call]:
    """Those that cannot be read end at once, and are not repaired."""
    limit = settings.LIMITS.calls_per_round
    calls, faults = [], []
    for index, part in enumerate(asked):
        arguments, fault = _read_arguments(part.arguments)
        if fault and cut_off and index == len(asked) - 1:
            fault = texts.CUT_OFF_ARGUMENTS
        faults.append(texts.TOO_MANY_CALLS.format(limit=limit) if index >= limit else fault)
        calls.append(
            make(
                Call,
                frame_id=message.frame_id,
                turn_id=message.turn_id,
                message_id=message.id,
                index=index,
                provider_id=part.id[:200],
                tool=part.name[:200],
                arguments=arguments,
            )
        )
    add_calls(change, *calls)
    for call, fault in zip(calls, faults, strict=True):
        if fault:
            end_call(change, call, Call.Status.FAILED, fault)
    return calls


def _read_arguments(text: str) -> tuple[dict[str, Any], str]:
    try:
        arguments = load_json(text.strip() or "{}")
        if not isinstance(arguments, dict):
            raise ValueError("they are another kind of value")
    except ValueError as error:
        return {}, texts.BROKEN_ARGUMENTS.format(cause=error, start=shorten(text, 200))
    return arguments, ""
