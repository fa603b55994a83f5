from django.urls import path

from approvals.usage import api
from approvals.usage.pages import APPROVALS, MODELS, usage

_TEAM, _OWN = {"own": False}, {"own": True}

urlpatterns = [
    path("settings/usage", usage, {"tab": MODELS, **_TEAM}, name="usage"),
    path("settings/usage/approvals", usage, {"tab": APPROVALS, **_TEAM}, name="approval_usage"),
    path("accounts/usage", usage, {"tab": MODELS, **_OWN}, name="own_usage"),
    path("accounts/usage/approvals", usage, {"tab": APPROVALS, **_OWN}, name="own_approval_usage"),
    path("api/v1/usage", api.ModelUsage.as_view(), name="usage_api"),
    path("api/v1/usage/approvals", api.ApprovalUsage.as_view(), name="approval_usage_api"),
]
