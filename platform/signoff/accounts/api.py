"""The caller's own account, under /me."""

from typing import Annotated, Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from signoff.accounts.links import set_password
from signoff.accounts.models import Role, Theme
from signoff.accounts.profile import change_profile
from signoff.accounts.roster import group_names
from signoff.accounts.scopes import Scope
from signoff.accounts.token_api import OneToken, TokenData, Tokens, show_token
from signoff.api.hints import among
from signoff.api.operations import operation
from signoff.api.views import ApiView
from signoff.errors import Invalid
from signoff.signin.throttle import require_password


class MeData(TypedDict):
    username: str
    name: str
    email: str
    time_zone: str
    """For pages and email. The API's own times stay in UTC."""
    theme: Annotated[str, among(Theme)]
    operator: bool
    team: str
    role: Annotated[str, among(Role)]
    groups: list[str]
    token: TokenData | None
    """The one that asks, unless a browser does."""


class ProfileChange(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True)
    email = serializers.CharField(required=False, allow_blank=True)
    time_zone = serializers.CharField(required=False)
    theme = serializers.ChoiceField(Theme.values, required=False)


class PasswordChange(serializers.Serializer[Any]):
    current = serializers.CharField(trim_whitespace=False, max_length=1024)
    new = serializers.CharField(trim_whitespace=False, max_length=1024)


class Me(ApiView):
    scope = Scope.ALL

    @operation("get_me", MeData)
    def get(self, request: Request) -> Response:
        """Get your profile."""
        member, user = self.member, self.member.user
        return Response(
            {
                "username": user.username,
                "name": user.first_name,
                "email": user.email,
                "time_zone": user.time_zone,
                "theme": user.theme,
                "operator": user.is_superuser,
                "team": member.team.name,
                "role": member.role,
                "groups": group_names(member),
                "token": show_token(member.token) if member.token else None,
            }
        )

    @operation(
        "change_me",
        MeData,
        body=ProfileChange,
        errors={400: "invalid_name invalid_email invalid_time_zone", 403: "people_only"},
    )
    def patch(self, request: Request) -> Response:
        """Change your profile."""
        change_profile(self.member.user, actor=self.member.user, **self.parse(ProfileChange))
        return self.get(request)


class Password(ApiView):
    scope = Scope.ALL

    @operation(
        "change_password",
        body=PasswordChange,
        errors={400: "wrong_password invalid_password", 403: "people_only"},
    )
    def post(self, request: Request) -> Response:
        """Change your password.

        A wrong `current` counts as a failed sign-in towards the limits on those.
        """
        user, change = self.member.user, self.parse(PasswordChange)
        require_password(request._request, user, change["current"], "current")
        try:
            validate_password(change["new"], user)
        except ValidationError as error:
            raise Invalid("invalid_password", " ".join(error.messages), field="new") from None
        set_password(user, change["new"], actor=user)
        return Response(status=204)


urlpatterns = [
    path("me", Me.as_view()),
    path("me/password", Password.as_view()),
    path("me/tokens", Tokens.as_view()),
    path("me/tokens/<id>", OneToken.as_view()),
]
