from django.urls import path

from agents.goals import api, pages

urlpatterns = [
    path("api/v1/sessions/<id>/goal", api.SessionGoal.as_view()),
    path("api/v1/sessions/<id>/goal/pause", api.PauseGoal.as_view()),
    path("api/v1/sessions/<id>/goal/resume", api.ResumeGoal.as_view()),
    path("sessions/<session_id>/goal/pause", pages.pause, name="pause_goal"),
    path("sessions/<session_id>/goal/resume", pages.resume, name="resume_goal"),
    path("sessions/<session_id>/goal/clear", pages.clear, name="clear_goal"),
]
