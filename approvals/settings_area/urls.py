from django.urls import path

from approvals.settings_area import api, views

urlpatterns = [
    path("api/v1/settings/rules/<path:name>/replay", api.replay_or_entry),
    path("api/v1/budgets", api.Budgets.as_view()),
    path("settings/rules/replay", views.replay, name="replay_rule"),
    path("settings/rules/replay-removal", views.replay_removal, name="replay_removal"),
    path("settings/pauses/pause", views.pause, name="pause"),
    path("settings/pauses/resume", views.resume, name="resume"),
]
