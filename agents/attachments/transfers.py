"""Attachments in requests and responses, alike for the API and the pages."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from agents.attachments import actions
from agents.attachments.models import Attachment
from agents.attachments.shapes import show_attachment
from agents.workspaces.places import workspace_of
from signoff.accounts.models import Member
from signoff.errors import Invalid, NotFound
from signoff.problems import body_too_large

_INERT = {"Content-Security-Policy": "default-src 'none'; sandbox", "Cache-Control": "private"}


def receive(request: HttpRequest, member: Member) -> dict[str, Any]:
    files = request.FILES.getlist("file")
    if len(files) != 1:
        detail = "file: Send one file, as the field `file` of a multipart form."
        raise Invalid("invalid_field", detail, field="file")
    (file,) = files
    if (file.size or 0) > settings.LIMITS.upload_bytes:
        raise body_too_large(upload=True)
    assert file.file is not None
    return show_attachment(actions.upload(member, file.file, file.name or ""))


def serve_image(attachment: Attachment) -> HttpResponse:
    """It is a PNG or JPEG that Signoff encoded itself, so a page may show it."""
    if attachment.image is None:
        raise NotFound("image")
    headers = _INERT | {"Cache-Control": "private, max-age=86400, immutable"}
    return HttpResponse(bytes(attachment.image), attachment.media_type, headers=headers)


def serve_file(attachment: Attachment) -> HttpResponseBase:
    """The file as it now is in the workspace."""
    if not attachment.path:
        return serve_image(attachment)
    workspace = workspace_of(attachment.team_id, attachment.owner_id)
    content = workspace.read(attachment.path, settings.LIMITS.upload_bytes)
    disposition = content_disposition_header(True, attachment.name)
    headers = _INERT | {"Content-Disposition": disposition}
    return HttpResponse(content, "application/octet-stream", headers=headers)
