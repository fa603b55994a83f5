from django.urls import path

from approvals.api import decisions, grants
from approvals.api.requests import Explanation, OneRequest, Requests
from approvals.models import Request

urlpatterns = [
    path("approvals", Requests.as_view(kind=Request.Kind.APPROVAL)),
    path("approvals/decisions", decisions.DecideMany.as_view()),
    path("approvals/<id>", OneRequest.as_view(kind=Request.Kind.APPROVAL)),
    path("approvals/<id>/decision", decisions.Decide.as_view()),
    path("approvals/<id>/edit", decisions.EditApproval.as_view()),
    path("questions", Requests.as_view(kind=Request.Kind.QUESTION)),
    path("questions/<id>", OneRequest.as_view(kind=Request.Kind.QUESTION)),
    path("questions/<id>/answer", decisions.AnswerQuestion.as_view()),
    path("unknowns", Requests.as_view(kind=Request.Kind.UNKNOWN)),
    path("unknowns/<id>", OneRequest.as_view(kind=Request.Kind.UNKNOWN)),
    path("unknowns/<id>/acknowledge", decisions.Acknowledge.as_view()),
    path("top-ups", Requests.as_view(kind=Request.Kind.TOP_UP)),
    path("top-ups/<id>", OneRequest.as_view(kind=Request.Kind.TOP_UP)),
    path("top-ups/<id>/decision", decisions.DecideTopUp.as_view()),
    path("grants", grants.Grants.as_view()),
    path("grants/<id>", grants.OneGrant.as_view()),
    path("calls/<id>/explanation", Explanation.as_view()),
]
