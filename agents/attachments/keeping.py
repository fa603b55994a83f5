"""Storing the copy of an image that models are sent."""

import asyncio
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from io import BytesIO
from typing import IO, Any

from django.utils import timezone

from agents.attachments.models import Attachment
from agents.attachments.room import save_making_room
from agents.attachments.shapes import show_attachment
from agents.tools.base import Caller, ToolError
from signoff.db import threads
from signoff.errors import Problem
from signoff.text import clean_text, shorten

_NAME_CHARACTERS = 200

# Images wait their turn here, and not on the loop's own few threads, which also resolve names.
_decoders = ThreadPoolExecutor(2, thread_name_prefix="images")


async def keep_image(context: Caller, data: bytes, name: str, path: str = "") -> dict[str, Any]:
    """Check and store a tool's image, and return its entry for ``Output.attachments``.

    If it had to be changed, the entry's ``notice`` says how. A ``ToolError`` names what is wrong
    with one that cannot be used. ``path`` is where it is in the workspace, if it is there.
    """
    facts = {
        "team_id": context.team_id,
        "owner_id": context.user_id,
        "name": shorten(" ".join(clean_text(name).split()), _NAME_CHARACTERS) or "image",
        "path": path,
        "digest": await asyncio.to_thread(lambda: sha256(data).hexdigest()),
    }
    if known := await threads.WRITERS.run(_keep_again, facts):
        return show_attachment(known)
    attachment = Attachment(**facts, size=len(data))
    try:
        await asyncio.wrap_future(_decoders.submit(add_image, attachment, BytesIO(data)))
    except Problem as problem:
        raise ToolError(problem.detail, notice=problem.detail) from None
    await threads.WRITERS.run(save_making_room, attachment)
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
    attachment.image_size, attachment.notice = len(picture.data), picture.notice


def read_images(ids: list[str]) -> dict[str, str]:
    """In base 64, by their ids. One that was dropped to make room is missing."""
    rows = Attachment.objects.filter(id__in=ids).values_list("id", "image")
    return {str(id): b64encode(image).decode() for id, image in rows if image}


def _keep_again(facts: dict[str, Any]) -> Attachment | None:
    """Reading one image over and over must not push out all the others."""
    known = Attachment.objects.filter(**facts, in_use=True, image_size__gt=0).first()
    if known:
        Attachment.objects.filter(id=known.id).update(kept_at=timezone.now())
    return known
