from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session
from agents.sharing import actions
from agents.sharing.models import Access
from agents.sharing.shapes import ShareData, show_share
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.views import ApiView, each


class NewShare(serializers.Serializer[Any]):
    user = serializers.CharField(default=None, allow_null=True, help_text="A username.")
    team = serializers.BooleanField(
        default=False, help_text="Share it with the whole team instead."
    )
    access = serializers.ChoiceField(Access.values, default=Access.READ)

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        """A name that was left out by mistake must not open the session to everyone."""
        if body["team"] == (body["user"] is not None):
            raise serializers.ValidationError({"user": "Either name a user, or set team to true."})
        return body


class Shares(ApiView):
    scope = Scope.WRITE

    @operation("list_shares", Page[ShareData])
    def get(self, request: Request, id: str) -> Response:
        """List shares."""
        shares = access_session(self.member, id).shares.select_related("member__user")
        return self.page(shares, each(show_share))

    @operation(
        "share_session", ShareData, body=NewShare, errors={400: "unknown_member", 403: "not_owner"}
    )
    def post(self, request: Request, id: str) -> Response:
        """Share a session.

        It replaces what that person or the team had.
        """
        session, body = access_session(self.member, id), self.parse(NewShare)
        share = actions.share_session(self.member, session, body["user"], Access(body["access"]))
        return Response(show_share(share))


class OneShare(ApiView):
    scope = Scope.WRITE

    @operation("remove_share", errors={403: "not_owner"})
    def delete(self, request: Request, id: str, share_id: str) -> Response:
        """Remove a share.

        For the owner, or the person whom it names.
        """
        actions.remove_share(self.member, access_session(self.member, id), share_id)
        return Response(status=204)
