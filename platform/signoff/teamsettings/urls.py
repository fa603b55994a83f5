"""An entry's name goes in the query: it may hold a slash, or be "..", or "new"."""

from django.urls import path

from signoff.teamsettings import member_pages, pages

urlpatterns = [
    path("settings", pages.overview, name="settings"),
    path("settings/members", member_pages.members, name="members"),
    path("settings/members/invite", member_pages.invite, name="invite"),
    path("settings/members/revoke", member_pages.revoke, name="revoke_invitation"),
    path("settings/members/edit", member_pages.edit, name="edit_member"),
    path("settings/members/remove", member_pages.remove, name="remove_member"),
    path("settings/<key>", pages.entries, name="entries"),
    path("settings/<key>/new", pages.add, name="add_entry"),
    path("settings/<key>/edit", pages.edit, name="edit_entry"),
    path("settings/<key>/remove", pages.remove, name="remove_entry"),
]
