from typing import Any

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
from agents.automation.models import Automation, Kind, Signature
from agents.automation.shapes import (
    RunData,
    TriggerData,
    TriggerWithSecretData,
)
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation


class TriggerChange(AutomationChange):
    signature = serializers.ChoiceField(Signature.values, required=False)


class NewTrigger(NewAutomation, TriggerChange):
    pass


class SecretRotation(serializers.Serializer[Any]):
    keep_old = serializers.BooleanField(default=False, help_text="Take the old one for 24 hours.")


class _OfTriggers(AutomationView):
    kind = Kind.TRIGGER
    scope = Scope.ALL  # A secret is a credential, and would outlive the token that made it.

    def with_secret(self, trigger: Automation, status: int) -> Response:
        shown = {**self.show(trigger), "secret": trigger.secret}
        return Response(shown, status, headers={"Cache-Control": "no-store"})


class Triggers(_OfTriggers):
    @operation("list_triggers", Page[TriggerData], query=Whose, errors={403: "admins_only"})
    def get(self, request: Request) -> Response:
        """List triggers."""
        return self.listed()

    @operation(
        "create_trigger",
        TriggerWithSecretData,
        status=201,
        body=NewTrigger,
        errors=INVALID | {409: "too_many_triggers"},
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

    @operation("change_trigger", TriggerData, body=TriggerChange, errors=EDITING)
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
    @operation("resume_trigger", TriggerData, errors=RESUMING)
    def post(self, request: Request, id: str) -> Response:
        """Resume a trigger."""
        return Response(self.show(actions.resume(self.member, self.find(id))))


class TriggerSecret(_OfTriggers):
    @operation(
        "rotate_trigger_secret",
        TriggerWithSecretData,
        body=SecretRotation,
        errors={403: "not_owner", 409: "secret_in_environment"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Give a trigger a new secret."""
        trigger = actions.rotate_secret(self.member, self.find(id), **self.parse(SecretRotation))
        return self.with_secret(trigger, 200)


class TriggerRuns(_OfTriggers):
    @operation("list_trigger_runs", Page[RunData], query=RunFilters)
    def get(self, request: Request, id: str) -> Response:
        """List a trigger's runs.

        There is one for each delivery that it took.
        """
        return self.history(id)
