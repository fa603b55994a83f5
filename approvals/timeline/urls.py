from django.urls import path

from approvals.timeline import api, pages

urlpatterns = [
    path("turns/<turn_id>/timeline", pages.turn_timeline, name="turn_timeline"),
    path("api/v1/turns/<id>/timeline", api.TurnTimeline.as_view()),
]
