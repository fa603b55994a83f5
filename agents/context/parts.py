"""An answer's parts, as stored in ``Message.layout``.

Signed reasoning must go back to its model unchanged and in its place among text and calls. The
layout records that order. It repeats neither the message's text nor its calls.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents.models import Message
from agents.providers.types import AnsweredCall, AssistantItem, Reasoning, Text, ToolCall
from signoff.text import clean_text


def pack_parts(
    parts: Sequence[Text | Reasoning | ToolCall], made_by: str
) -> tuple[str, dict[str, Any] | None]:
    """Return the message's text and layout."""
    texts: list[str] = []
    layout: list[dict[str, Any]] = []
    for part in parts:
        match part:
            case Text():
                texts.append(clean_text(part.text))
                slot = {"type": "text", "length": len(texts[-1])}
            case Reasoning():
                slot = {"type": "reasoning", "text": part.text}
            case ToolCall():
                slot = {"type": "call"}
        layout.append(slot | {"opaque": part.opaque} if part.opaque else slot)
    after_text = parts[1:] if parts and isinstance(parts[0], Text) else parts
    plain = all(isinstance(part, ToolCall) for part in after_text)
    if plain and not any(part.opaque for part in parts):
        return "".join(texts), None
    return "".join(texts), {"made_by": made_by, "parts": layout}


def unpack_parts(message: Message, calls: Sequence[AnsweredCall]) -> AssistantItem:
    if message.layout is None:
        return AssistantItem([Text(message.text), *calls] if message.text else calls)
    parts: list[Text | Reasoning | AnsweredCall] = []
    remaining, offset = iter(calls), 0
    for slot in message.layout["parts"]:
        opaque = slot.get("opaque")
        if slot["type"] == "text":
            parts.append(Text(message.text[offset : offset + slot["length"]], opaque))
            offset += slot["length"]
        elif slot["type"] == "reasoning":
            parts.append(Reasoning(slot["text"], opaque))
        else:
            parts.append(replace(next(remaining), opaque=opaque))
    return AssistantItem(parts, message.layout["made_by"])


def reasoning_of(message: Message) -> str:
    slots = message.layout["parts"] if message.layout else ()
    return "\n\n".join(slot["text"] for slot in slots if slot.get("text"))
