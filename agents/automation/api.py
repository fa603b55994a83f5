from typing import Any, ClassVar

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.automation import actions
from agents.automation.access import access_automation, automations_of
from agents.automation.models import Automation, Kind, Notify, Run, Signature
from agents.automation.shapes import (
    RunData,
    ScheduleData,
    TriggerData,
    show_run,
    show_schedule,
    show_trigger,
)
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Paging, Query
from signoff.api.views import ApiView, each

_INVALID = {400: "invalid_configuration"}
_EDITING = _INVALID | {403: "not_owner", 409: "declared"}
_RESUMING = {403: "not_yours", 409: "cannot_run"}


class SchedulePreviewData(TypedDict):
    when: str
    """In words."""
    next_runs: list[str]
    """Up to five."""


class TriggerWithSecret(TriggerData):
    secret: str
    """It is shown only this once."""


def _text(about: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=about)


class Change(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    agent = serializers.CharField(required=False)
    prompt = serializers.CharField(required=False, help_text="What each run starts with.")
    profile = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    keep_for = serializers.CharField(
        required=False, allow_null=True, help_text="Such as `7d`. Makes sessions short-lived."
    )
    notify = serializers.ChoiceField(Notify.values, required=False)


class New(Change):
    name = serializers.CharField()
    agent = serializers.CharField()
    prompt = serializers.CharField(help_text="What each run starts with.")


class Times(Query):
    cron = _text("To repeat, such as `0 9 * * MON-FRI`.")
    at = _text("Or to run once, such as `2030-01-31 09:00`.")
    time_zone = _text("Such as `Europe/Oslo`. By default the caller's.")


class ScheduleChange(Change, Times):
    pass


class NewSchedule(New, Times):
    pass


class TriggerChange(Change):
    signature = serializers.ChoiceField(Signature.values, required=False)


class NewTrigger(New, TriggerChange):
    pass


class Rotation(serializers.Serializer[Any]):
    keep_old = serializers.BooleanField(default=False, help_text="Take the old one for 24 hours.")


class Whose(Paging):
    scope = serializers.ChoiceField(
        ["mine", "team"], default="mine", help_text="Admins and auditors may list the team's."
    )
    owner = serializers.CharField(required=False, help_text="A username.")
    lookups = {"owner": "owner__username"}


class RunFilters(Paging):
    status = serializers.ChoiceField(Run.Status.values, required=False)
    lookups = {"status": "status"}


class _View(ApiView):
    kind: ClassVar[Kind]

    def find(self, id: str) -> Automation:
        return access_automation(self.member, self.kind, id)

    def show(self, row: Automation) -> ScheduleData | TriggerData:
        return show_schedule(row) if row.is_schedule else show_trigger(row, self.request)

    def listed(self) -> Response:
        rows = automations_of(self.member, self.kind, whole_team=self.query["scope"] == "team")
        return self.page(rows, each(self.show))

    def history(self, id: str) -> Response:
        return self.page(self.find(id).runs.all(), each(show_run), newest_first=True)


class _OfSchedules(_View):
    kind = Kind.SCHEDULE
    scope = Scope.WRITE


class _OfTriggers(_View):
    kind = Kind.TRIGGER
    scope = Scope.ALL  # A secret is a credential, and would outlive the token that made it.

    def with_secret(self, trigger: Automation, status: int) -> Response:
        shown = {**self.show(trigger), "secret": trigger.secret}
        return Response(shown, status, headers={"Cache-Control": "no-store"})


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
        errors=_INVALID | {409: "too_many_schedules"},
    )
    def post(self, request: Request) -> Response:
        """Create a schedule.

        Give `cron` or `at`. Each run is an unattended session of the caller's.
        """
        row = actions.create(self.member, self.kind, self.parse(NewSchedule))
        return Response(self.show(row), status=201)


class SchedulePreview(_OfSchedules):
    @operation("preview_schedule", SchedulePreviewData, query=Times, errors=_INVALID)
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

    @operation("change_schedule", ScheduleData, body=ScheduleChange, errors=_EDITING)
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
    @operation("resume_schedule", ScheduleData, errors=_RESUMING)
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


class Triggers(_OfTriggers):
    @operation("list_triggers", Page[TriggerData], query=Whose, errors={403: "admins_only"})
    def get(self, request: Request) -> Response:
        """List triggers."""
        return self.listed()

    @operation(
        "create_trigger",
        TriggerWithSecret,
        status=201,
        body=NewTrigger,
        errors=_INVALID | {409: "too_many_triggers"},
    )
    def post(self, request: Request) -> Response:
        """Create a trigger.

        A signed POST to its `url` starts an unattended session of the caller's.
        """
        return self.with_secret(actions.create(self.member, self.kind, self.parse(NewTrigger)), 201)


class OneTrigger(_OfTriggers):
    @operation("get_trigger", TriggerData)
    def get(self, request: Request, id: str) -> Response:
        """Get a trigger."""
        return Response(self.show(self.find(id)))

    @operation("change_trigger", TriggerData, body=TriggerChange, errors=_EDITING)
    def patch(self, request: Request, id: str) -> Response:
        """Change a trigger.

        Only its owner may.
        """
        row = actions.edit(self.member, self.find(id), self.parse(TriggerChange))
        return Response(self.show(row))

    @operation("delete_trigger", errors={409: "declared"})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a trigger."""
        actions.delete(self.member, self.find(id))
        return Response(status=204)


class TriggerPause(_OfTriggers):
    @operation("pause_trigger", TriggerData)
    def post(self, request: Request, id: str) -> Response:
        """Pause a trigger."""
        return Response(self.show(actions.pause(self.member, self.find(id))))


class TriggerResumption(_OfTriggers):
    @operation("resume_trigger", TriggerData, errors=_RESUMING)
    def post(self, request: Request, id: str) -> Response:
        """Resume a trigger."""
        return Response(self.show(actions.resume(self.member, self.find(id))))


class TriggerSecret(_OfTriggers):
    @operation(
        "rotate_trigger_secret",
        TriggerWithSecret,
        body=Rotation,
        errors={403: "not_owner", 409: "secret_in_environment"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Give a trigger a new secret."""
        trigger = actions.rotate_secret(self.member, self.find(id), **self.parse(Rotation))
        return self.with_secret(trigger, 200)


class TriggerRuns(_OfTriggers):
    @operation("list_trigger_runs", Page[RunData], query=RunFilters)
    def get(self, request: Request, id: str) -> Response:
        """List a trigger's runs.

        There is one for each delivery that it took.
        """
        return self.history(id)
