from django.urls import path, re_path

from agents.completions import api

urlpatterns = [
    path("v1/models", api.Models.as_view()),
    path("v1/models/<path:name>", api.OneModel.as_view()),
    path("v1/chat/completions", api.complete_chat),
    re_path("^v1/", api.nothing_else),
]
