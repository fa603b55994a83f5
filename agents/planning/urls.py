from django.urls import path

from agents.planning import api, pages

urlpatterns = [
    path("api/v1/sessions/<id>/plan", api.Plan.as_view()),
    path("sessions/<session_id>/planning", pages.set_planning, name="set_planning"),
    path("sessions/<session_id>/plan/clear", pages.clear_plan, name="clear_plan"),
]
