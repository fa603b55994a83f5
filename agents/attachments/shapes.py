"""An attachment as messages and calls hold it, and as programs see it."""

from typing import Any

from typing_extensions import TypedDict

from agents.attachments.models import Attachment


class ImageData(TypedDict):
    width: int
    height: int
    size: int


class AttachmentData(TypedDict):
    id: str
    name: str
    media_type: str
    """For an image, that of the copy for models."""
    size: int
    path: str | None
    """In its owner's workspace."""
    image: ImageData | None
    """The copy for models."""
    notice: str | None


class DescribedAttachmentData(AttachmentData):
    description: str | None
    """Of an image, for models that cannot see."""


def show_attachment(attachment: Attachment) -> dict[str, Any]:
    """It holds all that a prompt says of the file, so building one takes no query."""
    image = attachment.image and {
        "width": attachment.width,
        "height": attachment.height,
        "size": attachment.image_size,
    }
    return {
        "id": str(attachment.id),
        "name": attachment.name,
        "media_type": attachment.media_type,
        "size": attachment.size,
        "path": attachment.path or None,
        "image": image,
        "notice": attachment.notice or None,
    }
