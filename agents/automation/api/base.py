"""What the routes of schedules and of triggers share."""

from typing import Any, ClassVar

from rest_framework import serializers
from rest_framework.response import Response

from agents.automation.access import access_automation, automations_of
from agents.automation.models import Automation, Kind, Notify, Run
from agents.automation.shapes import (
    ScheduleData,
    TriggerData,
    show_run,
    show_schedule,
    show_trigger,
)
from signoff.api.queries import Paging
from signoff.api.views import ApiView, each

INVALID = {400: "invalid_configuration"}
EDITING = INVALID | {403: "not_owner", 409: "declared"}
RESUMING = {403: "not_yours", 409: "cannot_run"}


class AutomationChange(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    agent = serializers.CharField(required=False)
    prompt = serializers.CharField(required=False, help_text="What each run starts with.")
    profile = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    keep_for = serializers.CharField(
        required=False, allow_null=True, help_text="Such as `7d`. Makes sessions short-lived."
    )
    notify = serializers.ChoiceField(Notify.values, required=False)


class NewAutomation(AutomationChange):
    name = serializers.CharField()
    agent = serializers.CharField()
    prompt = serializers.CharField(help_text="What each run starts with.")


class Whose(Paging):
    scope = serializers.ChoiceField(
        ["mine", "team"], default="mine", help_text="Admins and auditors may list the team's."
    )
    owner = serializers.CharField(required=False, help_text="A username.")
    lookups = {"owner": "owner__username"}


class RunFilters(Paging):
    status = serializers.ChoiceField(Run.Status.values, required=False)
    lookups = {"status": "status"}


class AutomationView(ApiView):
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
