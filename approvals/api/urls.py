from django.urls import path

from approvals.api import decisions, grants, requests

urlpatterns = [
    path("inbox", requests.Inbox.as_view()),
    path("approvals", requests.Approvals.as_view()),
    path("approvals/decisions", decisions.DecideMany.as_view()),
    path("approvals/<id>", requests.OneApproval.as_view()),
    path("approvals/<id>/decision", decisions.Decide.as_view()),
    path("approvals/<id>/edit", decisions.EditApproval.as_view()),
    path("questions", requests.Questions.as_view()),
    path("questions/<id>", requests.OneQuestion.as_view()),
    path("questions/<id>/answer", decisions.AnswerQuestion.as_view()),
    path("unknowns", requests.Unknowns.as_view()),
    path("unknowns/<id>", requests.OneUnknown.as_view()),
    path("unknowns/<id>/acknowledge", decisions.Acknowledge.as_view()),
    path("top-ups", requests.TopUps.as_view()),
    path("top-ups/<id>", requests.OneTopUp.as_view()),
    path("top-ups/<id>/decision", decisions.DecideTopUp.as_view()),
    path("grants", grants.Grants.as_view()),
    path("grants/<id>", grants.OneGrant.as_view()),
    path("calls/<id>/explanation", requests.OneExplanation.as_view()),
]
