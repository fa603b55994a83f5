from django.urls import path

from approvals.api import views
from approvals.models import Request

urlpatterns = [
    path("approvals", views.Requests.as_view(kind=Request.Kind.APPROVAL)),
    path("approvals/<id>", views.OneRequest.as_view(kind=Request.Kind.APPROVAL)),
    path("approvals/<id>/decision", views.Decide.as_view()),
    path("questions", views.Requests.as_view(kind=Request.Kind.QUESTION)),
    path("questions/<id>", views.OneRequest.as_view(kind=Request.Kind.QUESTION)),
    path("questions/<id>/answer", views.AnswerQuestion.as_view()),
    path("unknowns", views.Requests.as_view(kind=Request.Kind.UNKNOWN)),
    path("unknowns/<id>", views.OneRequest.as_view(kind=Request.Kind.UNKNOWN)),
    path("unknowns/<id>/acknowledge", views.Acknowledge.as_view()),
]
