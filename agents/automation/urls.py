from django.urls import path, register_converter
from django.urls.converters import StringConverter

from agents.automation import pages
from agents.automation.api import deliveries, schedules, triggers
from agents.automation.models import Kind


class _KindConverter(StringConverter):
    regex = "|".join(Kind.values)


register_converter(_KindConverter, "kind")

urlpatterns = [
    path("api/v1/schedules", schedules.Schedules.as_view()),
    path("api/v1/schedule-preview", schedules.SchedulePreview.as_view()),
    path("api/v1/schedules/<id>", schedules.OneSchedule.as_view()),
    path("api/v1/schedules/<id>/pause", schedules.SchedulePause.as_view()),
    path("api/v1/schedules/<id>/resume", schedules.ScheduleResumption.as_view()),
    path("api/v1/schedules/<id>/runs", schedules.ScheduleRuns.as_view()),
    path("api/v1/triggers", triggers.Triggers.as_view()),
    path("api/v1/triggers/<id>", triggers.OneTrigger.as_view()),
    path("api/v1/triggers/<id>/pause", triggers.TriggerPause.as_view()),
    path("api/v1/triggers/<id>/resume", triggers.TriggerResumption.as_view()),
    path("api/v1/triggers/<id>/rotate", triggers.TriggerSecret.as_view()),
    path("api/v1/triggers/<id>/runs", triggers.TriggerRuns.as_view()),
    path("api/v1/triggers/<id>/deliveries", deliveries.Deliveries.as_view(), name="deliver"),
    path("schedules/preview", pages.preview, name="preview_schedule"),
    path("schedules/<row_id>/run", pages.run_now, name="run_schedule"),
    path("triggers/<row_id>/secret", pages.rotate_secret, name="rotate_trigger_secret"),
    path("<kind:kind>s", pages.listing, name="automations"),
    path("<kind:kind>s/new", pages.add, name="add_automation"),
    path("<kind:kind>s/<row_id>", pages.one, name="automation"),
    path("<kind:kind>s/<row_id>/edit", pages.edit, name="edit_automation"),
    path("<kind:kind>s/<row_id>/pause", pages.pause, name="pause_automation"),
    path("<kind:kind>s/<row_id>/resume", pages.resume, name="resume_automation"),
    path("<kind:kind>s/<row_id>/delete", pages.delete, name="delete_automation"),
]
