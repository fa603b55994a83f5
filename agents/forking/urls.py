from django.urls import path

from agents.forking import api, pages

urlpatterns = [
    path("api/v1/sessions/<id>/fork", api.Fork.as_view()),
    path("sessions/<session_id>/fork", pages.fork, name="fork_session"),
]
