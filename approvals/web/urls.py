from django.urls import path

from approvals.web import views

urlpatterns = [
    path("inbox", views.inbox, name="inbox"),
    path("inbox/settled", views.inbox, {"settled": True}, name="inbox_settled"),
    path("inbox/<request_id>", views.one_request, name="request"),
    path("inbox/<request_id>/decision", views.decide, name="decide_approval"),
    path("inbox/<request_id>/answer", views.answer, name="answer_question"),
    path("inbox/<request_id>/acknowledgement", views.acknowledge, name="acknowledge_unknown"),
]
