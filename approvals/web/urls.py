from django.urls import include, path

from approvals.web import controls, pages

_of_request = [
    path("edit", pages.argument_form, name="argument_form"),
    path("arguments", controls.edit, name="edit_approval"),
    path("decision", controls.decide, name="decide_approval"),
    path("answer", controls.answer, name="answer_question"),
    path("acknowledgement", controls.acknowledge, name="acknowledge_unknown"),
    path("top-up", controls.top_up, name="decide_top_up"),
]

urlpatterns = [
    path("inbox", pages.inbox, name="inbox"),
    path("inbox/settled", pages.inbox, {"settled": True}, name="inbox_settled"),
    path("inbox/review", pages.review, name="review_approvals"),
    path("inbox/decisions", controls.decide_many, name="decide_approvals"),
    path("inbox/<request_id>", pages.one_request, name="request"),
    path("inbox/<request_id>/", include(_of_request)),
    path("grants", pages.grants, name="grants"),
    path("grants/<grant_id>/revoke", controls.revoke, name="revoke_grant"),
]
