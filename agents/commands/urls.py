from django.urls import path

from agents.commands import api, pages

urlpatterns = [
    path("api/v1/commands", api.Commands.as_view()),
    path("completions", pages.options, name="completions"),
]
