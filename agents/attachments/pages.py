"""What the composer and the transcript ask for."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from agents.attachments import actions, downloads
from agents.attachments.access import access_attachment, access_image
from agents.attachments.shapes import show_attachment
from signoff.accounts.access import member_required
from signoff.accounts.models import Member


@require_POST
@member_required
def upload(request: HttpRequest, member: Member) -> HttpResponse:
    attachment = actions.upload_from_form(member, request.FILES.getlist("file"))
    return JsonResponse(show_attachment(attachment), status=201)


@require_http_methods(["DELETE"])
@member_required
def discard(request: HttpRequest, member: Member, attachment_id: str) -> HttpResponse:
    actions.discard(access_attachment(member, attachment_id))
    return HttpResponse(status=204)


@require_safe
@member_required
def file(request: HttpRequest, member: Member, attachment_id: str) -> HttpResponseBase:
    return downloads.serve_file(access_attachment(member, attachment_id))


@require_safe
@member_required
def image(request: HttpRequest, member: Member, attachment_id: str) -> HttpResponse:
    return downloads.serve_image(access_image(member, attachment_id, request.GET.get("session")))
