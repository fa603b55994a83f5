from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session
from agents.forking.actions import fork_session
from agents.listing.lists import Listed
from agents.listing.shapes import ListedSessionData, show_listed
from agents.models import Session
from signoff.accounts.scopes import Scope
from signoff.api.operations import operation
from signoff.api.views import ApiView


class NewFork(serializers.Serializer[Any]):
    before_turn = serializers.CharField(
        default=None, allow_null=True, help_text="The first turn to leave out."
    )
    after_turn = serializers.CharField(
        default=None, allow_null=True, help_text="Or else the last turn to take."
    )

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        if body["before_turn"] and body["after_turn"]:
            raise serializers.ValidationError({"after_turn": "Give this or before_turn, not both."})
        return body


class Fork(ApiView):
    scope = Scope.WRITE

    @operation(
        "fork_session",
        ListedSessionData,
        status=201,
        body=NewFork,
        errors={
            409: "agent_removed already_rewound never_started turn_open origin_changed "
            "erasure_under_way",
            413: "fork_too_large",
        },
    )
    def post(self, request: Request, id: str) -> Response:
        """Fork a session.

        The caller, who need only be able to read it, owns the new one. That starts with a copy of
        the history: by default, of every turn that has ended. It has the same agent, model, profile
        and `untrusted`, and no shares, grants, pending requests or tasks.
        """
        origin, body = access_session(self.member, id), self.parse(NewFork)
        fork = fork_session(self.member, origin, **body, source=Session.Source.API)
        return Response(show_listed([Listed(fork)])[0], status=201)
