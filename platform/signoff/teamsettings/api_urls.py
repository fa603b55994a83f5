from django.urls import path

from signoff.teamsettings import api

urlpatterns = [
    path("settings/<key>", api.Entries.as_view()),
    path("settings/<key>/<path:name>", api.OneEntry.as_view()),
    path("members", api.Members.as_view()),
    path("members/<username>", api.OneMember.as_view()),
    path("invitations", api.Invitations.as_view()),
    path("invitations/accept", api.AcceptedInvitation.as_view()),
    path("invitations/<id>", api.OneInvitation.as_view()),
]
