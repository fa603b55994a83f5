from django.urls import path

from approvals.audit import views

urlpatterns = [
    path("receipts/<call_id>", views.receipt_page, name="receipt"),
    path("api/v1/calls/<id>/receipt", views.OneReceipt.as_view()),
]
