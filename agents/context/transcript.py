"""Entries as plain text for the summariser, which is offered no tools and sees no calls to copy."""

from collections import deque
from collections.abc import Mapping, Sequence
from uuid import UUID

from agents.context import texts
from agents.context.attached import mention
from agents.context.history import Entry
from agents.context.rendering import edit_note
from agents.context.sizes import characters_within, estimate_tokens, excerpt
from signoff.text import dump_json

_MIN_PASSAGE_TOKENS = 60


def write_transcript(
    entries: Sequence[Entry], speakers: Mapping[UUID | None, str], part_tokens: int, max_parts: int
) -> list[str]:
    """Parts of about ``part_tokens`` each. What ``max_parts`` cannot hold is pruned."""
    passages = [passage for entry in entries for passage in _passages(entry, speakers)]
    room = part_tokens * max_parts * 3 // 4  # Parts end between passages, and so are not full.
    cap = part_tokens // 2
    sizes = [estimate_tokens(passage) for passage in passages]
    while cap > _MIN_PASSAGE_TOKENS and sum(min(size, cap) for size in sizes) > room:
        cap = max(cap // 2, _MIN_PASSAGE_TOKENS)
    parts: deque[list[str]] = deque([[]], maxlen=max_parts)
    used = 0
    for passage, size in zip(passages, sizes, strict=True):
        if used + min(size, cap) > part_tokens and parts[-1]:
            parts.append([])
            used = 0
        parts[-1].append(excerpt(passage, characters_within(passage, cap)))
        used += min(size, cap)
    if dropped := len(passages) - sum(map(len, parts)):
        parts[0].insert(0, texts.LEFT_OUT.format(count=dropped))
    return ["\n\n".join(part) for part in parts]


def _passages(entry: Entry, speakers: Mapping[UUID | None, str]) -> list[str]:
    message = entry.message
    said = message.text + mention(message.attachments)
    speaker = speakers.get(message.author_id)
    heading = f"{message.role} {dump_json(speaker)}" if speaker else message.role
    passages = [f"[{heading}]\n{said}"] if said else []
    for call in entry.calls:
        passages.append(f"[call to {call.tool}]\n{dump_json(call.arguments)}")
        result = edit_note(call) + call.result + mention(call.attachments)
        passages.append(f"[result of {call.tool}: {call.status}]\n{result}")
    return passages
