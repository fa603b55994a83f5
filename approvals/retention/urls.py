from django.urls import path

from approvals.retention import api, pages

urlpatterns = [
    path("api/v1/retention/preview", api.Reach.as_view()),
    path("api/v1/sessions/<id>/retention", api.SessionFate.as_view()),
    path("api/v1/members/<username>/erasure", api.MemberErasure.as_view()),
    path("api/v1/users/<username>", api.OneUser.as_view()),
    path("api/v1/users/<username>/erasure", api.UserErasure.as_view()),
    path("settings/retention/preview", pages.preview_period, name="preview_period"),
    path("settings/members/erase", pages.erase, name="erase_member"),
]
