"""A prompt's history, put in the shape that every wire format accepts."""

from dataclasses import replace

from agents.providers.quirks import Quirk
from agents.providers.types import AnsweredCall, AssistantItem, Prompt, Reasoning, Text, UserItem

# These stand where an API refuses a gap.
NO_OUTPUT = "(no output)"
GO_ON = "Continue."
NO_ANSWER = "(no answer yet)"

Round = list[Text | Reasoning | AnsweredCall]
# What the user said, or what the assistant did.
Entry = str | Round


def arrange(prompt: Prompt, identity: str, quirks: Quirk) -> tuple[list[Entry], str]:
    """The entries, and the tail if it is still to be placed.

    No entry is blank, the first is the user's, and the last is the user's or has calls.
    """
    trusted = None if Quirk.DROP_SIGNED in quirks else identity
    entries: list[Entry] = []
    for item in prompt.history:
        if isinstance(item, UserItem):
            if item.text and not item.text.isspace():
                entries.append(item.text)
        elif parts := _sendable(item, own=item.made_by == trusted):
            entries.append(parts)
    if not entries or not isinstance(entries[0], str):
        entries.insert(0, GO_ON)
    if _role(entries[-1]) == "assistant":
        entries.append(GO_ON)
    tail = prompt.tail if prompt.tail.strip() else ""
    if Quirk.STRICT_ROLES not in quirks:
        return entries, tail
    entries = _alternate(entries)
    if tail:
        entries[-1] = _with_tail(entries[-1], tail)
    return entries, ""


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
    while parts and isinstance(parts[-1], Reasoning):
        parts.pop()
    return parts


def _role(entry: Entry) -> str:
    """Who speaks last in it."""
    if isinstance(entry, str):
        return "user"
    return "tool" if any(isinstance(part, AnsweredCall) for part in entry) else "assistant"


def _alternate(entries: list[Entry]) -> list[Entry]:
    """Strict templates want user and assistant by turns, and only the assistant after a result."""
    merged = entries[:1]
    for entry in entries[1:]:
        last = merged[-1]
        if isinstance(last, str) and isinstance(entry, str):
            merged[-1] = f"{last}\n\n{entry}"
        elif isinstance(last, list) and isinstance(entry, list) and _role(last) == "assistant":
            last += entry
        elif isinstance(entry, str) and _role(last) == "tool":
            merged += [[Text(NO_ANSWER)], entry]
        else:
            merged.append(entry)
    return merged


def _with_tail(entry: Entry, tail: str) -> Entry:
    if isinstance(entry, str):
        return f"{entry}\n\n{tail}"
    call = [part for part in entry if isinstance(part, AnsweredCall)][-1]
    extended = replace(call, result=f"{call.result}\n\n{tail}")
    return [extended if part is call else part for part in entry]
