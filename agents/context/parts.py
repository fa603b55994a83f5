"""An answer's parts, as stored in ``Message.layout``.

Signed reasoning must go back to its model unchanged and in its place among text and calls. The
layout records that order. It repeats neither the message's text nor its calls.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents.context.sizes import estimate_tokens
from agents.models import Message
from agents.providers.types import (
    AnsweredCall,
    AssistantItem,
    Reasoning,
    Search,
    SearchStep,
    Text,
    ToolCall,
)
from signoff.text import clean_text, dump_json


def pack_parts(
    parts: Sequence[Text | Reasoning | ToolCall], made_by: str, search: Search | None = None
) -> tuple[str, dict[str, Any] | None]:
    """Return the message's text and layout."""
    texts: list[str] = []
    layout: list[dict[str, Any]] = []
    for part in parts:
        match part:
            case Text():
                texts.append(clean_text(part.text))
                slot = {"type": "text", "length": len(texts[-1])}
            case SearchStep():
                slot = {"type": "step"}
            case Reasoning():
                slot = {"type": "reasoning", "text": part.text}
            case ToolCall():
                slot = {"type": "call"}
        layout.append(slot | {"opaque": part.opaque} if part.opaque else slot)
    if search:
        return "".join(texts), {"made_by": made_by, "parts": layout, "search": search}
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
        elif slot["type"] == "step":
            parts.append(SearchStep("", opaque))
        elif slot["type"] == "reasoning":
            parts.append(Reasoning(slot["text"], opaque))
        else:
            parts.append(replace(next(remaining), opaque=opaque))
    return AssistantItem(parts, message.layout["made_by"], searched="search" in message.layout)


def reasoning_of(message: Message) -> str:
    slots = message.layout["parts"] if message.layout else ()
    return "\n\n".join(slot["text"] for slot in slots if slot.get("text"))


def search_of(message: Message) -> Search | None:
    return message.layout.get("search") if message.layout else None


def search_tokens(message: Message) -> int:
    """Results go back encrypted, in base 64, which is a third longer than what it stands for."""
    slots = message.layout["parts"] if message.layout else ()
    steps = (dump_json(slot["opaque"]) for slot in slots if slot["type"] == "step")
    return sum(map(estimate_tokens, steps)) * 3 // 4
