from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.automation import actions
from agents.automation.api.base import (
    EDITING,
    INVALID,
    RESUMING,
    AutomationChange,
    AutomationView,
    NewAutomation,
    RunFilters,
    Whose,
)
from agents.automation.models import Kind
from agents.automation.shapes import (
    RunData,
    ScheduleData,
    SchedulePreviewData,
    show_run,
)
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Query


def _text(about: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=about)


class Times(Query):
    cron = _text("To repeat, such as `0 9 * * MON-FRI`.")
    at = _text("Or to run once, such as `2030-01-31 09:00`.")
    time_zone = _text("Such as `Europe/Oslo`. By default the caller's.")


class ScheduleChange(AutomationChange, Times):
    pass


class NewSchedule(NewAutomation, Times):
    pass


class _OfSchedules(AutomationView):
    kind = Kind.SCHEDULE
    scope = Scope.WRITE


class Schedules(_OfSchedules):
    @operation("list_schedules", Page[ScheduleData], query=Whose, errors={403: "admins_only"})
    def get(self, request: Request) -> Response:
        """List schedules."""
        return self.listed()

    @operation(
        "create_schedule",
        ScheduleData,
        status=201,
        body=NewSchedule,
        errors=INVALID | {409: "too_many_schedules"},
    )
    def post(self, request: Request) -> Response:
        """Create a schedule.

        Give `cron` or `at`. Each run is an unattended session of the caller's.
        """
        row = actions.create(self.member, self.kind, self.parse(NewSchedule))
        return Response(self.show(row), status=201)


class SchedulePreview(_OfSchedules):
    @operation("preview_schedule", SchedulePreviewData, query=Times, errors=INVALID)
    def get(self, request: Request) -> Response:
        """Preview a schedule's times."""
        timing = actions.preview(self.member, **self.query)
        runs = [moment.isoformat() for moment in timing.upcoming()]
        return Response(SchedulePreviewData(when=timing.words, next_runs=runs))


class OneSchedule(_OfSchedules):
    @operation("get_schedule", ScheduleData)
    def get(self, request: Request, id: str) -> Response:
        """Get a schedule."""
        return Response(self.show(self.find(id)))

    @operation("change_schedule", ScheduleData, body=ScheduleChange, errors=EDITING)
    def patch(self, request: Request, id: str) -> Response:
        """Change a schedule.

        Only its owner may.
        """
        row = actions.edit(self.member, self.find(id), self.parse(ScheduleChange))
        return Response(self.show(row))

    @operation("delete_schedule", errors={409: "declared"})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a schedule."""
        actions.delete(self.member, self.find(id))
        return Response(status=204)


class SchedulePause(_OfSchedules):
    @operation("pause_schedule", ScheduleData)
    def post(self, request: Request, id: str) -> Response:
        """Pause a schedule."""
        return Response(self.show(actions.pause(self.member, self.find(id))))


class ScheduleResumption(_OfSchedules):
    @operation("resume_schedule", ScheduleData, errors=RESUMING)
    def post(self, request: Request, id: str) -> Response:
        """Resume a schedule.

        Only an admin lifts an admin's pause, and only the owner the owner's.
        """
        return Response(self.show(actions.resume(self.member, self.find(id))))


class ScheduleRuns(_OfSchedules):
    @operation("list_schedule_runs", Page[RunData], query=RunFilters)
    def get(self, request: Request, id: str) -> Response:
        """List a schedule's runs."""
        return self.history(id)

    @operation(
        "run_schedule",
        RunData,
        status=202,
        errors={403: "not_owner", 409: "still_running paused cannot_run"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Run a schedule now."""
        return Response(show_run(actions.run_now(self.member, self.find(id))), status=202)
