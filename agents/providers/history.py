"""A prompt's history, put in the shape that every wire format accepts."""

from collections.abc import Sequence
from dataclasses import replace

from agents.providers.quirks import Quirk
from agents.providers.types import (
    AnsweredCall,
    AssistantItem,
    Image,
    Prompt,
    Reasoning,
    Text,
    UserItem,
)

# These stand where an API refuses a gap.
NO_OUTPUT = "(no output)"
GO_ON = "Continue."
NO_ANSWER = "(no answer yet)"
FROM_TOOLS = "These images are part of the tool results above. The user did not send them."

_UNSIGNED = Quirk.DROP_SIGNED | Quirk.NEVER_SIGNED

Round = list[Text | Reasoning | AnsweredCall]
# What the user said, or what the assistant did.
Entry = UserItem | Round


def arrange(
    prompt: Prompt, identity: str, quirks: Quirk, *, text_results: bool = False
) -> tuple[list[Entry], str]:
    """The entries, and the tail if it is still to be placed.

    No entry is blank, the first is the user's, and the last is the user's or has calls.
    With ``text_results``, the images of a round's results follow it in the user's role.
    """
    trusted = None if quirks & _UNSIGNED else identity
    entries: list[Entry] = []
    for item in prompt.history:
        if isinstance(item, UserItem):
            if item.text and not item.text.isspace():
                entries.append(item)
        elif parts := _sendable(item, own=_is_own(item, trusted, prompt)):
            entries.append(parts)
            for part in parts if text_results else ():
                if isinstance(part, AnsweredCall) and part.images:
                    _add_images(entries, part.images)
    if not entries or not isinstance(entries[0], UserItem):
        entries.insert(0, UserItem(GO_ON))
    if _role(entries[-1]) == "assistant":
        entries.append(UserItem(GO_ON))
    tail = prompt.tail if prompt.tail.strip() else ""
    if Quirk.STRICT_ROLES not in quirks:
        return entries, tail
    entries = _alternate(entries)
    if tail:
        entries[-1] = _with_tail(entries[-1], tail)
    return entries, ""


def _is_own(item: AssistantItem, identity: str | None, prompt: Prompt) -> bool:
    """The blocks of a search are refused in a request that offers none."""
    return item.made_by == identity and (prompt.web_search or not item.searched)


def _sendable(item: AssistantItem, *, own: bool) -> Round:
    parts: Round = []
    for part in item.parts:
        if isinstance(part, AnsweredCall):
            if not part.result or part.result.isspace():
                part = replace(part, result=NO_OUTPUT)
        elif isinstance(part, Text):
            if not part.text or part.text.isspace():
                continue
        elif not own:
            continue
        parts.append(part if own or part.opaque is None else replace(part, opaque=None))
    # Reasoning that led to nothing, as after a cut-off, is refused.
    while parts and type(parts[-1]) is Reasoning:
        parts.pop()
    return parts


def _add_images(entries: list[Entry], images: Sequence[Image]) -> None:
    if isinstance(last := entries[-1], UserItem):
        entries[-1] = UserItem(FROM_TOOLS, (*last.images, *images))
    else:
        entries.append(UserItem(FROM_TOOLS, images))


def _role(entry: Entry) -> str:
    """Who speaks last in it."""
    if isinstance(entry, UserItem):
        return "user"
    return "tool" if any(isinstance(part, AnsweredCall) for part in entry) else "assistant"


def _alternate(entries: list[Entry]) -> list[Entry]:
    """Strict templates want user and assistant by turns, and only the assistant after a result."""
    merged = entries[:1]
    for entry in entries[1:]:
        last = merged[-1]
        if isinstance(last, UserItem) and isinstance(entry, UserItem):
            merged[-1] = UserItem(f"{last.text}\n\n{entry.text}", (*last.images, *entry.images))
        elif isinstance(last, list) and isinstance(entry, list) and _role(last) == "assistant":
            last += entry
        elif isinstance(entry, UserItem) and _role(last) == "tool":
            merged += [[Text(NO_ANSWER)], entry]
        else:
            merged.append(entry)
    return merged


def _with_tail(entry: Entry, tail: str) -> Entry:
    if isinstance(entry, UserItem):
        return replace(entry, text=f"{entry.text}\n\n{tail}")
    call = [part for part in entry if isinstance(part, AnsweredCall)][-1]
    extended = replace(call, result=f"{call.result}\n\n{tail}")
    return [extended if part is call else part for part in entry]
