"""Stored entries as prompt items. Each entry is rendered once, so the prompt's start is stable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings

from agents.context import attached, texts
from agents.context.history import Entry, History
from agents.context.parts import search_tokens, unpack_parts
from agents.context.sizes import abridge, characters_within, estimate_tokens, excerpt
from agents.models import Call, Message, Summary
from agents.providers.types import AnsweredCall, Image, Item, UserItem
from signoff.text import dump_json

RESULT_SHARE = 1 / 5
MESSAGE_SHARE = 1 / 2
BULKY_CHARACTERS = 2000
TRIMMED_CHARACTERS = 600
EDIT_CHARACTERS = 4000

_VALID_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_INVALID_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")
_WRAPPERS = {Message.Role.NOTE.value: texts.NOTE, Message.Role.TASK.value: texts.TASK_RESULT}
_WRAPPER_TAG = re.compile(
    r"(?i)<(?=\s{0,9}/?\s{0,9}(system-note|task-result|conversation-summary|summary|transcript"
    r"|attachments|image-description|message-from|formatting|turn-context|shell-result|plan"
    r"|goal-[a-z]+)\b)"
)


def wrap(wrapper: str, text: str) -> str:
    """Put text between tags that it cannot close or imitate."""
    return wrapper.format(text=_WRAPPER_TAG.sub("&lt;", text))


def attribute(text: str, speaker: str | None) -> str:
    """Name the author, in a way that nobody's text can imitate."""
    return f"{wrap(texts.SAID_BY, speaker)}\n{wrap('{text}', text)}" if speaker else text


def result_characters(text: str, window: int) -> int:
    """How much of a tool's result goes into a prompt."""
    return min(settings.LIMITS.result_characters, characters_within(text, window * RESULT_SHARE))


def edit_note(call: Call) -> str:
    """The model is shown the call as it made it, and this in front of the result."""
    if not call.edited_by:
        return ""
    editors = " and ".join(dict.fromkeys(call.edited_by))
    asked = call.original_arguments
    changed = {k: v for k, v in call.arguments.items() if k not in asked or asked[k] != v}
    arguments = dump_json(call.arguments)
    if len(arguments) > EDIT_CHARACTERS:
        arguments = texts.EDITED_AT_LENGTH.format(
            changed=excerpt(dump_json(changed), EDIT_CHARACTERS),
            removed=dump_json([name for name in asked if name not in call.arguments]),
        )
    return texts.EDITED.format(editors=editors, arguments=arguments)


@dataclass(frozen=True, slots=True)
class View:
    """All that decides how a history is rendered. While it stays the same, items are only added."""

    summary: Summary | None
    trimmed_before: int
    window: int
    # Whether the model is sent images, and not their descriptions.
    sees: bool = True


class Rendering:
    def __init__(self, view: View) -> None:
        self.view = view
        self.items: list[Item] = []
        self.tokens = 0
        # For each entry: its tokens, and how many of them trimming would save.
        self.sizes: list[int] = []
        self.bulk: list[int] = []
        # Whether the model has been told of text that it can only get through ``read_result``.
        self.abridged = False
        self.has_images = False
        self._ids: set[str] = set()
        if view.summary:
            text = wrap(texts.SUMMARY, view.summary.text)
            self.items.append(UserItem(text))
            self.tokens = estimate_tokens(text)

    def extend(self, history: History) -> None:
        for entry in history.entries[len(self.sizes) :]:
            if entry.open_calls:
                break
            speaker = history.speakers.get(entry.message.author_id)
            item, size, bulk = (
                self._answer(entry) if entry.is_answer else self._input(entry, speaker)
            )
            self.items.append(item)
            self.sizes.append(size)
            self.bulk.append(bulk)
            self.tokens += size

    def _input(self, entry: Entry, speaker: str | None) -> tuple[Item, int, int]:
        message = entry.message
        if message.role == Message.Role.TASK or message.pinned:
            characters = result_characters(message.text, self.view.window)
        else:
            characters = characters_within(message.text, self.view.window * MESSAGE_SHARE)
        text = attribute(self._fit(message.text, characters, message), speaker)
        if wrapper := _WRAPPERS.get(message.role):
            text = wrap(wrapper, text)
        if not message.attachments:
            return UserItem(text), estimate_tokens(text), 0
        files = wrap(texts.ATTACHMENTS, attached.list_files(message.attachments))
        text, images = f"{text}\n\n{files}".lstrip(), attached.images_of(message.attachments)
        return UserItem(text, images), estimate_tokens(text) + self._count(images), 0

    def _answer(self, entry: Entry) -> tuple[Item, int, int]:
        # A round that a summary covers is only here for its pinned results.
        covered = self.view.summary.covers if self.view.summary else 0
        trimmed = entry.message.position < max(self.view.trimmed_before, covered)
        calls = [self._call(call, trimmed) for call in entry.calls]
        size = estimate_tokens(entry.message.text)
        if entry.message.layout:
            size += search_tokens(entry.message)
        bulk = 0
        for row, call in zip(entry.calls, calls, strict=True):
            result_size = estimate_tokens(call.result)
            size += estimate_tokens(call.arguments) + result_size
            if len(call.result) > BULKY_CHARACTERS and not row.is_pinned:
                bulk += int(result_size * (1 - TRIMMED_CHARACTERS / len(call.result)))
            if call.images:
                image_size = self._count(call.images)
                size += image_size
                bulk += 0 if trimmed or row.is_pinned else image_size
        if entry.is_typed_call:  # Some providers refuse a call that their model did not sign.
            text = wrap(texts.TYPED_RESULT, calls[0].result)
            return UserItem(text), estimate_tokens(text), bulk
        return unpack_parts(entry.message, calls), size, bulk

    def _count(self, images: Sequence[Image]) -> int:
        self.has_images |= bool(images)
        each = (
            image.tokens if self.view.sees else attached.DESCRIPTION_TOKENS
            for image in images
            if not image.trimmed
        )
        labels = sum(estimate_tokens(image.label) for image in images)
        return labels + min(sum(each), int(self.view.window * attached.IMAGE_SHARE))

    def _call(self, call: Call, trimmed: bool) -> AnsweredCall:
        characters = result_characters(call.result, self.view.window)
        if trimmed and len(call.result) > BULKY_CHARACTERS and not call.is_pinned:
            characters = min(characters, TRIMMED_CHARACTERS)
        return AnsweredCall(
            id=self._wire_id(call),
            name=_INVALID_IN_NAME.sub("_", call.tool)[:64] or "unnamed",
            arguments=dump_json(call.original_arguments),
            result=edit_note(call)
            + (self._fit(call.result, characters, call) or texts.EMPTY_RESULT),
            is_error=call.status != Call.Status.SUCCEEDED,
            images=attached.images_of(call.attachments, trimmed=trimmed and not call.is_pinned)
            if call.attachments
            else (),
        )

    def _wire_id(self, call: Call) -> str:
        """The provider's own id where it will do, since some accept no other form."""
        usable = _VALID_ID.fullmatch(call.provider_id) and call.provider_id not in self._ids
        wire_id = call.provider_id if usable else f"call_{call.id.hex}"
        self._ids.add(wire_id)
        return wire_id

    def _fit(self, text: str, characters: int, row: Message | Call) -> str:
        self.abridged |= len(text) > characters
        return abridge(text, characters, row.id)
