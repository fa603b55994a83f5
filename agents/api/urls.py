from django.urls import path

from agents.api import events, sessions, setup, turns
from agents.commands.api import Commands
from agents.planning.api import Plan

urlpatterns = [
    path("agents", sessions.Agents.as_view()),
    path("models", sessions.Models.as_view()),
    path("models/test", setup.ModelTest.as_view()),
    path("demo", setup.Demo.as_view()),
    path("commands", Commands.as_view()),
    path("profiles", sessions.Profiles.as_view()),
    path("sessions", sessions.Sessions.as_view()),
    path("sessions/<id>", sessions.OneSession.as_view()),
    path("sessions/<id>/plan", Plan.as_view()),
    path("sessions/<id>/export", sessions.SessionExport.as_view()),
    path("sessions/<id>/snapshot", sessions.Snapshot.as_view()),
    path("sessions/<id>/messages", sessions.Messages.as_view()),
    path("sessions/<id>/messages/<message_id>", sessions.OneMessage.as_view()),
    path("sessions/<id>/mailbox", sessions.Mailbox.as_view()),
    path("sessions/<id>/turns", turns.Turns.as_view()),
    path("sessions/<id>/frames", sessions.Frames.as_view()),
    path("sessions/<id>/calls", sessions.Calls.as_view()),
    path("sessions/<id>/tasks", sessions.Tasks.as_view()),
    path("sessions/<id>/summaries", sessions.Summaries.as_view()),
    path("sessions/<id>/model-calls", sessions.ModelCalls.as_view()),
    path("sessions/<id>/compact", sessions.Compact.as_view()),
    path("sessions/<id>/events", events.Events.as_view()),
    path("sessions/<id>/events/stream", events.EventStream.as_view()),
    path("turns/<id>", turns.one_turn),
    path("turns/<id>/cancel", turns.CancelTurn.as_view()),
    path("turns/<id>/retry", turns.RetryTurn.as_view()),
    path("tasks/<id>", sessions.OneTask.as_view()),
    path("tasks/<id>/cancel", sessions.CancelTask.as_view()),
]
