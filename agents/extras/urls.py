from django.urls import path

from agents.extras import api

urlpatterns = [
    path("api/v1/turns/<id>/extras", api.TurnExtras.as_view()),
    path("api/v1/awaited-calls", api.AwaitedCalls.as_view()),
    path("api/v1/calls/<id>", api.OneCall.as_view()),
    path("api/v1/calls/<id>/result", api.CallResult.as_view()),
]
