"""The caller's own tokens, and how any token is asked for and shown."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from signoff.accounts import tokens
from signoff.accounts.models import ApiToken
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.views import ApiView, each

REFUSALS = {
    400: "invalid_name invalid_scope",
    403: "outlives_maker people_only",
    409: "too_many_tokens",
}


class TokenData(TypedDict):
    id: str
    name: str
    ending: str
    """The secret's last four characters."""
    scopes: list[Scope]
    created_at: str
    expires_at: str | None
    last_used_at: str | None
    """To within five minutes."""


class NewTokenData(TokenData):
    secret: str
    """It is given only this once."""


class NewToken(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True)
    scopes = serializers.ListField(
        child=serializers.ChoiceField(Scope.values), required=False, help_text="By default `all`."
    )
    expires_after = serializers.CharField(
        required=False,
        help_text='Such as "30d", or "never". By default it expires with the token that asks.',
    )


class Tokens(ApiView):
    scope = Scope.ALL

    @operation("list_tokens", Page[TokenData])
    def get(self, request: Request) -> Response:
        """List your tokens.

        Those for this team, newest first.
        """
        return self.page(self.member.tokens.all(), each(show_token), newest_first=True)

    @operation("create_token", NewTokenData, status=201, body=NewToken, errors=REFUSALS)
    def post(self, request: Request) -> Response:
        """Create a token."""
        return hand_over(tokens.create_token(self.member, **self.parse(NewToken)))


class OneToken(ApiView):
    scope = Scope.ALL

    @operation("revoke_token")
    def delete(self, request: Request, id: str) -> Response:
        """Revoke a token.

        Its open sockets and streams end too.
        """
        tokens.revoke_token(self.member, id)
        return Response(status=204)


def hand_over(secret: str) -> Response:
    shape = NewTokenData(**show_token(tokens.token_for(secret)), secret=secret)
    return Response(shape, 201, headers={"Cache-Control": "no-store"})


def show_token(token: ApiToken) -> TokenData:
    return TokenData(
        id=str(token.id),
        name=token.name,
        ending=token.ending,
        scopes=token.scopes,
        created_at=token.created_at.isoformat(),
        expires_at=token.expires_at.isoformat() if token.expires_at else None,
        last_used_at=token.last_used_at.isoformat() if token.last_used_at else None,
    )
