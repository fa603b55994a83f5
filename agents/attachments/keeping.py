"""Storing the copy of an image that models are sent."""

import asyncio
from base64 import b64encode
from io import BytesIO
from typing import IO, Any

from agents.attachments.models import Attachment
from agents.attachments.shapes import show_attachment
from agents.tools.base import Caller, ToolError
from signoff import threads
from signoff.errors import Problem
from signoff.text import clean_text, shorten

_NAME_CHARACTERS = 200


async def keep_image(context: Caller, data: bytes, name: str, path: str = "") -> dict[str, Any]:
    name = shorten(" ".join(clean_text(name).split()), _NAME_CHARACTERS) or "image"
    attachment = Attachment(
        team_id=context.team_id, owner_id=context.user_id, name=name, size=len(data), path=path
    )
    try:
        await asyncio.to_thread(add_image, attachment, BytesIO(data))
    except Problem as problem:
        raise ToolError(problem.detail, notice=problem.detail) from None
    await threads.WRITERS.run(attachment.save, force_insert=True)
    return show_attachment(attachment)


async def set_path(shown: dict[str, Any], path: str) -> dict[str, Any]:
    """For a tool that has also saved its image in the workspace."""
    await threads.WRITERS.run(Attachment.objects.filter(id=shown["id"]).update, path=path)
    return shown | {"path": path}


def add_image(attachment: Attachment, file: IO[bytes]) -> None:
    from agents.attachments.pictures import prepare  # Pillow is slow to load.

    picture = prepare(file, attachment.name)
    attachment.image, attachment.media_type = picture.data, picture.media_type
    attachment.width, attachment.height = picture.width, picture.height
    attachment.notice = picture.notice


def read_images(ids: list[str]) -> dict[str, str]:
    """In base 64, by their ids."""
    rows = Attachment.objects.filter(id__in=ids).values_list("id", "image")
    return {str(id): b64encode(image).decode() for id, image in rows if image}
