from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from signoff.accounts import token_api
from signoff.accounts.models import Member, Role
from signoff.accounts.roster import group_names
from signoff.accounts.scopes import Scope
from signoff.accounts.token_api import NewToken, NewTokenData, TokenData, hand_over, show_token
from signoff.api.operations import Page, operation
from signoff.api.views import ApiView, each
from signoff.service_accounts import actions


class ServiceAccountData(TypedDict):
    username: str
    """Its name and `.service`."""
    role: Role
    groups: list[str]
    keepers: list[str]
    """All who ever made it a token. In an approval, it and they count as one person."""


class NewServiceAccount(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.ChoiceField(Role.values, default=Role.MEMBER.value)
    groups = serializers.ListField(child=serializers.CharField(), required=False)


class Accounts(ApiView):
    scope = Scope.ALL

    @operation("list_service_accounts", Page[ServiceAccountData], errors={403: "admins_only"})
    def get(self, request: Request) -> Response:
        """List service accounts."""
        return self.page(actions.list_accounts(self.member), each(show_account))

    @operation(
        "create_service_account",
        ServiceAccountData,
        status=201,
        body=NewServiceAccount,
        errors={
            400: "invalid_name unknown_group",
            403: "admins_only",
            409: "username_taken too_many_service_accounts",
        },
    )
    def post(self, request: Request) -> Response:
        """Create a service account.

        It is a member, so it is changed and removed under `/members`.
        """
        account = actions.create_account(self.member, **self.parse(NewServiceAccount))
        return Response(show_account(account), 201)


class OneAccount(ApiView):
    @operation("get_service_account", ServiceAccountData, errors={403: "admins_only"})
    def get(self, request: Request, name: str) -> Response:
        """Get a service account."""
        return Response(show_account(actions.access_account(self.member, name)))


class AccountTokens(ApiView):
    scope = Scope.ALL

    @operation("list_service_account_tokens", Page[TokenData], errors={403: "admins_only"})
    def get(self, request: Request, name: str) -> Response:
        """List a service account's tokens."""
        account = actions.access_account(self.member, name)
        return self.page(account.tokens.all(), each(show_token), newest_first=True)

    @operation(
        "create_service_account_token",
        NewTokenData,
        status=201,
        body=NewToken,
        errors=token_api.REFUSALS | {403: f"admins_only {token_api.REFUSALS[403]}"},
    )
    def post(self, request: Request, name: str) -> Response:
        """Create a token for a service account.

        The caller becomes one of its `keepers`.
        """
        return hand_over(actions.create_token(self.member, name, **self.parse(NewToken)))


class OneAccountToken(ApiView):
    scope = Scope.ALL

    @operation("revoke_service_account_token", errors={403: "admins_only"})
    def delete(self, request: Request, name: str, id: str) -> Response:
        """Revoke a service account's token."""
        actions.revoke_token(self.member, name, id)
        return Response(status=204)


def show_account(account: Member) -> ServiceAccountData:
    return ServiceAccountData(
        username=account.user.username,
        role=Role(account.role),
        groups=group_names(account),
        keepers=[user.username for user in actions.keepers_of(account)],
    )
