from django.urls import path

from agents.sharing import api, pages

urlpatterns = [
    path("api/v1/sessions/<id>/shares", api.Shares.as_view()),
    path("api/v1/sessions/<id>/shares/<share_id>", api.OneShare.as_view()),
    path("sessions/<session_id>/shares", pages.shares, name="shares"),
    path("sessions/<session_id>/shares/<share_id>/remove", pages.remove, name="remove_share"),
]
