from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session
from agents.sharing import actions
from agents.sharing.models import Access, Share
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView, each


class NewShare(serializers.Serializer[Any]):
    user = serializers.CharField(default=None, allow_null=True)
    team = serializers.BooleanField(default=False)
    access = serializers.ChoiceField(Access.values, default=Access.READ)

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        """A name that was left out by mistake must not open the session to everyone."""
        if body["team"] == (body["user"] is not None):
            raise serializers.ValidationError({"user": "Either name a user, or set team to true."})
        return body


class Shares(ApiView):
    scope = Scope.WRITE

    def get(self, request: Request, id: str) -> Response:
        shares = access_session(self.member, id).shares.select_related("member__user")
        return self.page(shares, each(show_share))

    def post(self, request: Request, id: str) -> Response:
        session, body = access_session(self.member, id), self.parse(NewShare)
        share = actions.share_session(self.member, session, body["user"], Access(body["access"]))
        return Response(show_share(share))


class OneShare(ApiView):
    scope = Scope.WRITE

    def delete(self, request: Request, id: str, share_id: str) -> Response:
        actions.remove_share(self.member, access_session(self.member, id), share_id)
        return Response(status=204)


def show_share(share: Share) -> dict[str, Any]:
    return {
        "id": str(share.id),
        "user": share.username,
        "team": share.member_id is None,
        "access": str(share.access),
        "created_at": share.created_at.isoformat(),
    }
