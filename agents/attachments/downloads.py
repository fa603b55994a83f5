"""An attachment's bytes as a response, alike for the API and the pages."""

from django.http import HttpResponse
from django.http.response import HttpResponseBase

from agents.attachments.models import Attachment
from agents.workspaces.downloads import Download
from agents.workspaces.places import workspace_of
from signoff.errors import NotFound

_IMAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cache-Control": "private, max-age=86400, immutable",
}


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
