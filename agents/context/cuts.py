"""Choosing the part of a history to trim or to summarise."""

from dataclasses import dataclass
from uuid import UUID

from agents.context.history import Entry, History
from agents.context.rendering import Rendering
from agents.models import Message, Summary

# Trimming breaks the prompt cache, so it waits until it frees this share of the window.
_WORTH_TRIMMING = 0.15
# The share of the window for steering messages that are kept word for word.
_STEERING_SHARE = 0.1
_PINNED_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Cut:
    previous: Summary | None
    # The entries that no summary covers yet, and their size.
    entries: list[Entry]
    tokens: int
    covers: int
    kept: list[int]


@dataclass(frozen=True, slots=True)
class Keep:
    """How much of the end of a history to leave as it is, in tokens."""

    recent: float = 0
    # For what the model has not read yet: the latest inputs, and the last round's results.
    unread: float = 0


def find_trim(history: History, rendering: Rendering, keep: Keep) -> int | None:
    """The position before which to trim, if that is worth it."""
    index = _start_of_kept(history, rendering, keep)
    if sum(rendering.bulk[:index]) < rendering.view.window * _WORTH_TRIMMING:
        return None
    return history.entries[index - 1].message.position + 1


def find_cut(
    history: History, rendering: Rendering, keep: Keep, turn_id: UUID | None
) -> Cut | None:
    """``turn_id`` is the open turn. None is returned if a summary would replace nothing."""
    index = _start_of_kept(history, rendering, keep)
    last = history.entries[-1] if history.entries else None
    if turn_id and last and last.is_answer and not last.calls:
        index = min(index, len(history.entries) - 1)  # The turn comes back to it after its wait.
    covered = history.summary.covers if history.summary else 0
    kept = _current_request(history, rendering, index, turn_id) if turn_id else []
    kept = sorted({*kept, *_pinned(history, rendering, index)})
    new = [i for i in range(index) if history.entries[i].message.position >= covered]
    if all(history.entries[i].message.position in kept for i in new):
        return None
    entries = [history.entries[i] for i in new]
    tokens = sum(rendering.sizes[i] for i in new)
    return Cut(history.summary, entries, tokens, entries[-1].message.position + 1, kept)


def _start_of_kept(history: History, rendering: Rendering, keep: Keep) -> int:
    index, kept, unread = len(rendering.sizes), 0, True
    while index:
        entry = history.entries[index - 1]
        unread = unread and (not entry.is_answer or bool(entry.calls))
        kept += rendering.sizes[index - 1]
        if kept > (max(keep.recent, keep.unread) if unread else keep.recent):
            break
        unread = unread and not entry.is_answer
        index -= 1
    return index


def _current_request(
    history: History, rendering: Rendering, before: int, turn_id: UUID
) -> list[int]:
    """The positions of the turn's request, and of as many later corrections as fit."""
    messages = [entry.message for entry in history.entries]
    said = [i for i, message in enumerate(messages) if message.role == Message.Role.USER]
    # A turn that a task's result started goes on with the last thing that the user asked.
    request = [i for i in said if messages[i].turn_id == turn_id] or said[-1:]
    chosen, room = request[:1], rendering.view.window * _STEERING_SHARE
    for i in reversed([i for i in request[1:] if i < before]):
        room -= rendering.sizes[i]
        if room >= 0:
            chosen.append(i)
    return sorted(messages[i].position for i in chosen if i < before)


def _pinned(history: History, rendering: Rendering, before: int) -> list[int]:
    """The positions of as many pinned entries as fit, the latest first and no text twice."""
    chosen, room = [], rendering.view.window * _PINNED_SHARE
    seen = {text for entry in history.entries[before:] for text in entry.pinned_texts}
    for i in reversed(range(before)):
        texts = set(history.entries[i].pinned_texts)
        size = rendering.sizes[i] - rendering.bulk[i]  # The round's other results get trimmed.
        if texts - seen and size <= room:
            room -= size
            seen |= texts
            chosen.append(history.entries[i].message.position)
    return chosen
