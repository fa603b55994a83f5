from django.urls import include, path

from agents.commands import pages as commands
from agents.listing import pages as listing
from agents.planning import pages as planning
from agents.web import controls, pages

_in_session = [
    path("changes", pages.changes, name="session_changes"),
    path("frames/<frame_id>", pages.earlier, name="earlier_items"),
    path("calls/<call_id>", pages.whole_call, name="whole_call"),
    path("messages", controls.send, name="send_message"),
    path("messages/<message_id>", pages.whole_message, name="whole_message"),
    path("messages/<message_id>/withdraw", controls.withdraw, name="withdraw_message"),
    path("compact", controls.compact, name="compact_session"),
    path("profile", controls.set_profile, name="set_profile"),
    path("planning", planning.set_planning, name="set_planning"),
    path("plan/clear", planning.clear_plan, name="clear_plan"),
    path("model", controls.switch_model, name="switch_model"),
    path("menu", listing.menu, name="session_menu"),
    path("export", listing.export, name="export_session"),
    path("place", listing.place, name="place_session"),
    path("title", listing.rename, name="rename_session"),
    path("delete", listing.delete, name="delete_session"),
]

urlpatterns = [
    path("", pages.home, name="home"),
    path("", include("agents.web.setup")),
    path("completions", commands.options, name="completions"),
    path("sessions", controls.start, name="start_session"),
    path("sessions/recent", listing.sidebar, name="recent_sessions"),
    path("sessions/all", listing.all_sessions, name="all_sessions"),
    path("sessions/<session_id>", pages.session, name="session"),
    path("sessions/<session_id>/", include(_in_session)),
    path("turns/<turn_id>/stop", controls.stop_turn, name="stop_turn"),
    path("turns/<turn_id>/retry", controls.retry_turn, name="retry_turn"),
    path("tasks/<task_id>/stop", controls.stop_task, name="stop_task"),
]
