from django.urls import path

from agents.attachments import api, pages

urlpatterns = [
    path("api/v1/attachments", api.Attachments.as_view()),
    path("api/v1/attachments/<id>", api.OneAttachment.as_view()),
    path("api/v1/attachments/<id>/content", api.Content.as_view()),
    path("api/v1/attachments/<id>/image", api.Image.as_view()),
    path("attachments", pages.upload, name="upload_attachment"),
    path("attachments/<attachment_id>", pages.discard, name="discard_attachment"),
    path("attachments/<attachment_id>/content", pages.file, name="attachment_file"),
    path("attachments/<attachment_id>/image", pages.image, name="attachment_image"),
]
