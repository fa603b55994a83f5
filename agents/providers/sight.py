"""Which of a history's images one request can carry, and what a server's refusal says of that."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from agents.providers.errors import Complaint
from agents.providers.types import AnsweredCall, Endpoint, Image, Item, Prompt, UserItem

MOST_IMAGES = 20
# In base 64 and with the rest of the prompt, this stays under 20 MB.
MOST_BYTES = 12_000_000

_COUNT = (
    r"at most (#) image|(?:maximum|limit) of (#) images|up to (#) images"
    r"|too many images.{0,60}?(?:max\w*|limit)\D{0,20}(#)"
)
_BLIND = (
    r"(?:not|n't) support.{0,30}(?:image|vision|multi.?modal)|no endpoints.{0,30}image"
    r"|(?:image|vision|multi.?modal)(?:s|_url| inputs?)? (?:is|are) (?:not|only) (?:supp|enab)"
    r"|not an? (?:multi.?modal|vision)|unknown variant .image_url|required for image input"
)
_DOUBTFUL = r"image|multi.?modal|content.{0,30}(?:must be|should be|expected) a (?:valid )?string"


class Viewer(Protocol):
    """Decides anew for each attempt what becomes of a prompt's images."""

    async def show(self, prompt: Prompt, endpoint: Endpoint) -> Prompt: ...

    def heed(self, endpoint: Endpoint, complaint: Complaint) -> bool:
        """True if the next attempt will have fewer images because of the complaint."""


class Refusal(NamedTuple):
    most_images: int
    # Whether it is about the model, and not about these images.
    lasts: bool


def read_refusal(endpoint: Endpoint, complaint: Complaint, sent: int) -> Refusal | None:
    if not sent:
        return None
    if (most := complaint.number(_COUNT)) is not None and most < sent:
        return Refusal(most, lasts=True)
    if re.search(_BLIND, complaint.text):
        return Refusal(0, lasts=True)
    if complaint.status == 413 or "too many images" in complaint.text:
        return Refusal(sent // 2, lasts=False)
    # The model's own name may have "image" in it.
    said = re.sub(rf"\b{re.escape(endpoint.model.lower())}\b", "", complaint.text)
    if complaint.status in (400, 415, 422) and re.search(_DOUBTFUL, said):
        return Refusal(0, lasts=False)
    return None


def choose(history: Sequence[Item], most_images: int, most_tokens: float) -> list[Image]:
    """The latest that fit. The last one is taken even if it alone has too many tokens.

    To drop an image changes the prompt's start and so empties the provider's cache. At a limit,
    half of the room is therefore cleared at once, though never of images that have just come.
    """

    def load(images: list[Image]) -> float:
        size, tokens = sum(i.size for i in images), sum(i.tokens for i in images)
        return max(len(images) / most_images, size / MOST_BYTES, tokens / most_tokens)

    chosen: list[Image] = []
    for item in history:
        new = [image for image in images_in(item) if not image.trimmed]
        chosen += new
        if new and load(chosen) > 1:
            while len(chosen) > 1 and load(chosen) > (0.5 if len(chosen) > len(new) else 1):
                del chosen[0]
    return chosen


def images_in(item: Item) -> Sequence[Image]:
    if isinstance(item, UserItem):
        return item.images
    calls = (part for part in item.parts if isinstance(part, AnsweredCall))
    return [image for call in calls for image in call.images]


def substitute(prompt: Prompt, put: Callable[[Image], Image | str]) -> Prompt:
    """``put`` gives each image with its data, or the words that stand for it."""

    def apply(text: str, images: Sequence[Image]) -> tuple[str, list[Image]]:
        results = [put(image) for image in images]
        words = (result for result in results if isinstance(result, str))
        return "\n\n".join([text, *words]), [r for r in results if isinstance(r, Image)]

    def in_call(call: AnsweredCall) -> AnsweredCall:
        result, images = apply(call.result, call.images)
        return replace(call, result=result, images=images)

    def in_item(item: Item) -> Item:
        if not images_in(item):
            return item
        if isinstance(item, UserItem):
            return UserItem(*apply(item.text, item.images))
        parts = [in_call(part) if isinstance(part, AnsweredCall) else part for part in item.parts]
        return replace(item, parts=parts)

    return replace(prompt, history=[in_item(item) for item in prompt.history])
