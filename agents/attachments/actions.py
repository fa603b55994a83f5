"""Uploading a file for a message, and taking it back before it is sent."""

from contextlib import suppress
from functools import partial
from hashlib import file_digest
from mimetypes import guess_type
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile

from agents.attachments.keeping import add_image
from agents.attachments.models import Attachment
from agents.attachments.room import save_making_room
from agents.documents import DocumentError, check_document, is_document
from agents.workspaces.actions import one_upload
from agents.workspaces.paths import tidy_name
from agents.workspaces.places import workspace_of
from signoff.accounts.models import Member
from signoff.errors import Conflict, Invalid, Problem
from signoff.text import clean_text

FOLDER = "uploads"

_START_BYTES = 4096
_CHUNK_BYTES = 256 * 1024


def upload(member: Member, file: IO[bytes], name: str) -> Attachment:
    """The file goes into the workspace as it is, under a name that was free."""
    workspace_of(member.team_id, member.user_id)  # An auditor is refused before any work is done.
    attachment = examine(member, file, name)
    store(attachment, file)
    return attachment


def upload_from_form(member: Member, files: list["UploadedFile[Any]"]) -> Attachment:
    file = one_upload(files)
    assert file.file is not None
    return upload(member, file.file, file.name or "")


def examine(member: Member, file: IO[bytes], name: str) -> Attachment:
    """Refuse a damaged file. Nothing is stored yet."""
    from agents.attachments.pictures import is_image  # Pillow is slow to load.

    name = tidy_name(clean_text(name))
    attachment = Attachment(team_id=member.team_id, owner_id=member.user_id, name=name)
    attachment.media_type, attachment.in_use = media_type_of(name), False
    start = file.read(_START_BYTES)
    if not start:
        raise Invalid("empty_file", f"{name} is empty.")
    if is_image(start, name):
        add_image(attachment, file)
    elif is_document(name, start):
        try:
            check_document(start + file.read(), name)
        except DocumentError as error:
            raise Invalid("unreadable_file", str(error)) from None
    return attachment


def store(attachment: Attachment, file: IO[bytes]) -> None:
    workspace = workspace_of(attachment.team_id, attachment.owner_id)
    attachment.digest, attachment.size = _digest(file), file.seek(0, 2)
    file.seek(0)
    chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
    attachment.path = workspace.save_as_new(FOLDER, attachment.name, chunks)
    save_making_room(attachment)


def discard(attachment: Attachment) -> None:
    """Its file goes too, unless that has been changed since."""
    deleted, _ = Attachment.objects.filter(id=attachment.id, in_use=False).delete()
    if not deleted:
        raise Conflict("attachment_in_use", f"{attachment.name} is part of a session's history.")
    with suppress(Problem):
        workspace = workspace_of(attachment.team_id, attachment.owner_id)
        with workspace.open(attachment.path) as file:
            if _digest(file) == attachment.digest:
                workspace.delete(attachment.path)


def media_type_of(name: str) -> str:
    media_type, compression = guess_type(name)
    return media_type if media_type and not compression else "application/octet-stream"


def _digest(file: Any) -> str:
    file.seek(0)
    return file_digest(file, "sha256").hexdigest()
