from typing import Any

from django.db.models.functions import Now
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions
from agents.access import access_call, access_session, access_turn, calls_of
from agents.kernel.handover import AWAITED
from agents.shapes import CallData, ExtrasData, show_call, show_extras
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Paging
from signoff.api.views import ApiView, each
from signoff.text import dump_json


class DeclaredTool(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="To models, rules and people it is `caller__NAME`.")
    description = serializers.CharField(required=False, allow_blank=True)
    parameters = serializers.DictField(required=False, help_text="A JSON Schema of an object.")
    parallel = serializers.BooleanField(required=False, help_text="Calls may be out together.")
    untrusted = serializers.BooleanField(required=False, help_text="Outsiders write its results.")
    timeout_seconds = serializers.IntegerField(
        required=False, help_text="The time for a result, from the handover. An hour by default."
    )


class NewResult(serializers.Serializer[Any]):
    result = serializers.JSONField(default=None, allow_null=True, help_text="Text, or other JSON.")
    error = serializers.CharField(default=None, allow_null=True, help_text="If the call failed.")

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        if (body["result"] is None) == (body["error"] is None):
            reason = 'Send either "result" or "error". A call that returns nothing has "".'
            raise serializers.ValidationError({"result": reason})
        return body


class AwaitedQuery(Paging):
    session = serializers.CharField(required=False, help_text="Only this session's.")


class TurnExtras(ApiView):
    @operation("get_turn_extras", ExtrasData)
    def get(self, request: Request, id: str) -> Response:
        """Get a turn's context, declared tools and output schema."""
        return Response(show_extras(access_turn(self.member, id)))


class AwaitedCalls(ApiView):
    @operation("list_awaited_calls", Page[CallData], query=AwaitedQuery, errors={404: "not_found"})
    def get(self, request: Request) -> Response:
        """List the calls that wait for your result."""
        calls = calls_of(self.member).filter(AWAITED, turn__actor=self.member.user_id)
        calls = calls.filter(expires_at__gt=Now())  # No worker may have met the deadline yet.
        if session_id := self.query.get("session"):
            calls = calls.filter(turn__session=access_session(self.member, session_id))
        return self.page(calls, each(show_call))


class OneCall(ApiView):
    @operation("get_call", CallData)
    def get(self, request: Request, id: str) -> Response:
        """Get a call."""
        return Response(show_call(access_call(self.member, id)))


class CallResult(ApiView):
    scope = Scope.WRITE

    @operation(
        "post_result",
        CallData,
        body=NewResult,
        errors={
            403: "not_yours",
            409: "not_run_by_caller not_started never_started already_answered",
            413: "result_too_large",
        },
    )
    def post(self, request: Request, id: str) -> Response:
        """Post the result of a call that you have run.

        Only the turn's actor can, only once, and not before the handover. A call that is `unknown`
        or `cancelled` by then stays so, and a `notice` with the code `late_result` keeps it.
        """
        call, body = access_call(self.member, id), self.parse(NewResult)
        failed = body["error"] is not None
        value = body["error"] if failed else body["result"]
        text = value if isinstance(value, str) else dump_json(value)
        return Response(show_call(actions.post_result(self.member, call, text, failed=failed)))

    def subjects_of(self, answer: Any) -> list[str]:
        return [answer["frame"]]  # Only a root frame has such calls, and its id is the session's.
