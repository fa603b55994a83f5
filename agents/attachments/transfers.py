"""Attachments in requests and responses, alike for the API and the pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from agents.attachments import actions
from agents.attachments.models import Attachment
from agents.attachments.shapes import show_attachment
from agents.workspaces.actions import one_upload
from agents.workspaces.places import workspace_of
from agents.workspaces.serving import Download
from signoff.accounts.models import Member
from signoff.errors import NotFound

_IMAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cache-Control": "private, max-age=86400, immutable",
}


def receive(request: HttpRequest, member: Member) -> dict[str, Any]:
    file = one_upload(request.FILES.getlist("file"))
    assert file.file is not None
    return show_attachment(actions.upload(member, file.file, file.name or ""))


def serve_image(attachment: Attachment) -> HttpResponse:
    """It is a PNG or JPEG that Signoff encoded itself, so a page may show it."""
    if attachment.image is None:
        raise NotFound("image")
    return HttpResponse(bytes(attachment.image), attachment.media_type, headers=_IMAGE_HEADERS)


def serve_file(attachment: Attachment) -> HttpResponseBase:
    """The file as it now is in the workspace."""
    if not attachment.path:
        return serve_image(attachment)
    return Download(workspace_of(attachment.team_id, attachment.owner_id), attachment.path)
