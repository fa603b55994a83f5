from django.urls import path

from agents.listing import pages

urlpatterns = [
    path("sessions/recent", pages.sidebar, name="recent_sessions"),
    path("sessions/all", pages.all_sessions, name="all_sessions"),
    path("sessions/<session_id>/menu", pages.menu, name="session_menu"),
    path("sessions/<session_id>/export", pages.export, name="export_session"),
    path("sessions/<session_id>/place", pages.place, name="place_session"),
    path("sessions/<session_id>/title", pages.rename, name="rename_session"),
    path("sessions/<session_id>/delete", pages.delete, name="delete_session"),
]
