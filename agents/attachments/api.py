from django.http.response import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from agents.attachments import actions, downloads
from agents.attachments.access import access_attachment, access_image
from agents.attachments.shapes import AttachmentData, DescribedAttachmentData, show_attachment
from signoff.accounts.scopes import Scope
from signoff.api.bodies import BYTES, Upload
from signoff.api.operations import operation
from signoff.api.queries import Query, text
from signoff.api.views import ApiView


class InSession(Query):
    session = text("For someone else's image: a session in which the caller can see it.")


_IMAGES = ["image/png", "image/jpeg"]


class Attachments(ApiView):
    scope = Scope.WRITE

    @operation(
        "upload_attachment",
        AttachmentData,
        status=201,
        form=Upload,
        errors={
            400: "no_file empty_file unreadable_file corrupt_file unsupported_image "
            "invalid_name not_a_folder",
            403: "no_workspace",
            413: "image_too_large quota_exceeded",
            503: "folder_busy",
        },
    )
    def post(self, request: Request) -> Response:
        """Upload an attachment.

        Then send its id in a message's `attachments`.
        """
        attachment = actions.upload_from_form(self.member, request._request.FILES.getlist("file"))
        return Response(show_attachment(attachment), status=201)


class OneAttachment(ApiView):
    scope = Scope.WRITE

    @operation("get_attachment", DescribedAttachmentData)
    def get(self, request: Request, id: str) -> Response:
        """Get an attachment."""
        attachment = access_attachment(self.member, id)
        description = attachment.description or None
        return Response(show_attachment(attachment) | {"description": description})

    @operation("delete_attachment", errors={409: "attachment_in_use"})
    def delete(self, request: Request, id: str) -> Response:
        """Delete an attachment.

        Only until it has been sent.
        """
        actions.discard(access_attachment(self.member, id))
        return Response(status=204)


class Content(ApiView):
    @operation(
        "download_attachment", media=[BYTES, *_IMAGES], errors={400: "not_a_file not_a_folder"}
    )
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """Download an attachment.

        Its file as it now is in the workspace.
        """
        return downloads.serve_file(access_attachment(self.member, id))


class Image(ApiView):
    @operation("download_image", media=_IMAGES, query=InSession, errors={404: "unshared"})
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """Download an attachment's image.

        The copy that models see.
        """
        session_id = self.query.get("session")
        return downloads.serve_image(access_image(self.member, id, session_id))
