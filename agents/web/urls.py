from django.urls import include, path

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
    path("model", controls.switch_model, name="switch_model"),
]

urlpatterns = [
    path("", pages.home, name="home"),
    path("", include("agents.web.setup")),
    path("sessions", controls.start, name="start_session"),
    path("sessions/<session_id>", pages.session, name="session"),
    path("sessions/<session_id>/", include(_in_session)),
    path("turns/<turn_id>/stop", controls.stop_turn, name="stop_turn"),
    path("turns/<turn_id>/retry", controls.retry_turn, name="retry_turn"),
    path("tasks/<task_id>/stop", controls.stop_task, name="stop_task"),
]
