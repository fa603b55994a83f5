from django.urls import path

from signoff.audit import api, views

urlpatterns = [
    path("audit", views.trail_page, name="audit"),
    path("api/v1/audit", api.Entries.as_view()),
    path("api/v1/audit/head", api.CurrentHead.as_view()),
    path("api/v1/audit/export", api.Download.as_view(), name="audit_export"),
]
