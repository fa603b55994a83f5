from django.urls import path

from signoff.teamsettings import api, member_api

urlpatterns = [
    path("settings/<key>", api.Entries.as_view()),
    path("settings/<key>/<path:name>", api.OneEntry.as_view()),
    path("members", member_api.Members.as_view()),
    path("members/<username>", member_api.OneMember.as_view()),
    path("invitations", member_api.Invitations.as_view()),
    path("invitations/accept", member_api.AcceptedInvitation.as_view()),
    path("invitations/<id>", member_api.OneInvitation.as_view()),
]
