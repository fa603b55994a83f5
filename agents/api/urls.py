from django.urls import path

from agents.api import catalog, events, history, messages, sessions, setup, tasks, turns

urlpatterns = [
    path("agents", catalog.Agents.as_view()),
    path("models", catalog.Models.as_view()),
    path("models/test", setup.ModelTest.as_view()),
    path("demo", setup.Demo.as_view()),
    path("profiles", catalog.Profiles.as_view()),
    path("sessions", sessions.Sessions.as_view()),
    path("sessions/<id>", sessions.OneSession.as_view()),
    path("sessions/<id>/export", sessions.SessionExport.as_view()),
    path("sessions/<id>/snapshot", sessions.Snapshot.as_view()),
    path("sessions/<id>/messages", messages.Messages.as_view()),
    path("sessions/<id>/messages/<message_id>", messages.OneMessage.as_view()),
    path("sessions/<id>/mailbox", messages.Mailbox.as_view()),
    path("sessions/<id>/turns", turns.Turns.as_view()),
    path("sessions/<id>/frames", history.Frames.as_view()),
    path("sessions/<id>/calls", history.Calls.as_view()),
    path("sessions/<id>/tasks", tasks.Tasks.as_view()),
    path("sessions/<id>/summaries", history.Summaries.as_view()),
    path("sessions/<id>/model-calls", history.ModelCalls.as_view()),
    path("sessions/<id>/compact", sessions.Compact.as_view()),
    path("sessions/<id>/events", events.Events.as_view()),
    path("sessions/<id>/events/stream", events.EventStream.as_view()),
    path("turns/<id>", turns.one_turn),
    path("turns/<id>/cancel", turns.CancelTurn.as_view()),
    path("turns/<id>/retry", turns.RetryTurn.as_view()),
    path("tasks/<id>", tasks.OneTask.as_view()),
    path("tasks/<id>/cancel", tasks.CancelTask.as_view()),
]
