"""What a prompt says of attachments. It follows from the history's rows alone."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from agents.context import texts
from agents.providers.types import Image
from signoff.text import dump_json

# Providers count an image in patches. These are the smallest, so the estimate errs upwards.
PATCH_PIXELS = 28
DESCRIPTION_TOKENS = 500
# The share of the window that the images of one request may fill.
IMAGE_SHARE = 1 / 2

Attached = Sequence[dict[str, Any]]


def list_files(attachments: Attached) -> str:
    return "\n".join(
        texts.ATTACHED_FILE.format(path=dump_json(file["path"]), size=file["size"])
        for file in attachments
    )


def images_of(attachments: Attached, *, trimmed: bool = False) -> list[Image]:
    return [
        Image(
            id=file["id"],
            label=_label(file),
            media_type=file["media_type"],
            size=image["size"],
            tokens=ceil(image["width"] / PATCH_PIXELS) * ceil(image["height"] / PATCH_PIXELS),
            trimmed=trimmed,
        )
        for file in attachments
        if (image := file["image"])
    ]


def mention(attachments: Attached | None) -> str:
    """For a reader that is shown no images."""
    return "".join(f"\n[attached: {_name(file)}]" for file in attachments or ())


def _label(file: dict[str, Any]) -> str:
    label = texts.IMAGE.format(name=_name(file), **file["image"])
    return f"{label} {file['notice']}" if file["notice"] else label


def _name(file: dict[str, Any]) -> str:
    return dump_json(file["path"] or file["name"]).replace("<", "\\u003c")
