from django.http.response import HttpResponseBase
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.attachments import actions, transfers
from agents.attachments.access import access_attachment, access_image
from agents.attachments.shapes import show_attachment
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView


class Attachments(ApiView):
    scope = Scope.WRITE

    def post(self, request: Request) -> Response:
        return Response(transfers.receive(request._request, self.member), status=201)


class OneAttachment(ApiView):
    scope = Scope.WRITE

    def get(self, request: Request, id: str) -> Response:
        attachment = access_attachment(self.member, id)
        description = attachment.description or None
        return Response(show_attachment(attachment) | {"description": description})

    def delete(self, request: Request, id: str) -> Response:
        actions.discard(access_attachment(self.member, id))
        return Response(status=204)


class Content(ApiView):
    def get(self, request: Request, id: str) -> HttpResponseBase:
        return transfers.serve_file(access_attachment(self.member, id))


class Image(ApiView):
    def get(self, request: Request, id: str) -> HttpResponseBase:
        session_id = request.query_params.get("session")
        return transfers.serve_image(access_image(self.member, id, session_id))


urlpatterns = [
    path("attachments", Attachments.as_view()),
    path("attachments/<id>", OneAttachment.as_view()),
    path("attachments/<id>/content", Content.as_view()),
    path("attachments/<id>/image", Image.as_view()),
]
