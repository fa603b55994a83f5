from django.urls import include, path

from signoff.web import views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("readyz", views.readyz, name="readyz"),
    path("metrics", views.metrics, name="metrics"),
    path("accounts/", include("signoff.accounts.urls")),
    path("accounts/", include("signoff.signin.urls")),
    path("api/v1/", include("signoff.accounts.api")),
    path("", include("signoff.service_accounts.urls")),
    path("", include("signoff.openapi.pages")),
    path("", include("signoff.audit.urls")),
    path("", include("approvals.audit.urls")),
    path("api/v1/", include("agents.api.urls")),
    path("", include("agents.completions.urls")),
    path("", include("agents.attachments.urls")),
    path("api/v1/", include("approvals.api.urls")),
    path("api/v1/", include("approvals.notifications.api")),
    path("api/v1/", include("approvals.webhooks.api")),
    path("", include("approvals.webhooks.pages")),
    path("", include("approvals.usage.urls")),
    path("", include("approvals.timeline.urls")),
    path("", include("approvals.settings_area.urls")),
    path("", include("approvals.retention.urls")),
    path("api/v1/", include("signoff.teamsettings.api_urls")),
    path("api/v1/", include("agents.mcp.api")),
    path("", include("agents.mcp.pages")),
    path("", include("agents.workspaces.urls")),
    path("", include("agents.listing.urls")),  # Or sessions/all would be taken for an id.
    path("", include("agents.web.urls")),
    path("", include("agents.commands.urls")),
    path("", include("agents.planning.urls")),
    path("", include("agents.sharing.urls")),
    path("", include("agents.rewinding.urls")),
    path("", include("agents.goals.urls")),
    path("", include("agents.extras.urls")),
    path("", include("agents.forking.urls")),
    path("", include("agents.memory.urls")),
    path("", include("agents.automation.urls")),
    path("", include("agents.skills.urls")),
    path("", include("approvals.web.urls")),
    path("", include("signoff.teamsettings.urls")),
    path("", include("approvals.notifications.pages")),
]

handler400 = handler403 = handler404 = views.refused
handler500 = views.server_error
