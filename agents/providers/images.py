"""Text with images in each wire format. Without images, the text goes as it is."""

from collections.abc import Callable, Sequence
from typing import Any

from agents.providers.types import Image

Block = dict[str, Any]


def for_chat(text: str, images: Sequence[Image]) -> str | list[Block]:
    return _blocks(text, images, "text", _chat_image) if images else text


def for_responses(text: str, images: Sequence[Image]) -> str | list[Block]:
    return _blocks(text, images, "input_text", _responses_image) if images else text


def for_anthropic(text: str, images: Sequence[Image]) -> str | list[Block]:
    return anthropic_blocks(text, images) if images else text


def anthropic_blocks(text: str, images: Sequence[Image]) -> list[Block]:
    return _blocks(text, images, "text", _anthropic_image)


def _blocks(
    text: str, images: Sequence[Image], text_type: str, encode: Callable[[Image], Block]
) -> list[Block]:
    """Models do best with the images first, each after its name."""
    blocks: list[Block] = []
    for image in images:
        blocks += [{"type": text_type, "text": image.label}, encode(image)]
    blocks.append({"type": text_type, "text": text})
    return blocks


def _chat_image(image: Image) -> Block:
    return {"type": "image_url", "image_url": {"url": _data_url(image)}}


def _responses_image(image: Image) -> Block:
    return {"type": "input_image", "image_url": _data_url(image), "detail": "auto"}


def _anthropic_image(image: Image) -> Block:
    source = {"type": "base64", "media_type": image.media_type, "data": image.data}
    return {"type": "image", "source": source}


def _data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"
