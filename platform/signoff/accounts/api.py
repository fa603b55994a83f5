"""The caller's own account, under /me."""

from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from signoff.accounts.attempts import count_attempt
from signoff.accounts.links import set_password
from signoff.accounts.models import Theme
from signoff.accounts.profile import change_profile
from signoff.accounts.roster import group_names
from signoff.accounts.scopes import Scope
from signoff.accounts.token_api import OneToken, Tokens, show_token
from signoff.api.views import ApiView
from signoff.errors import Invalid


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

    def get(self, request: Request) -> Response:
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

    def patch(self, request: Request) -> Response:
        change_profile(self.member.user, actor=self.member.user, **self.parse(ProfileChange))
        return self.get(request)


class Password(ApiView):
    scope = Scope.ALL

    def post(self, request: Request) -> Response:
        user, change = self.member.user, self.parse(PasswordChange)
        # Counted with the page's attempts, or a stolen token could guess at the password here.
        count_attempt(request._request, "change_password", user)
        if not user.check_password(change["current"]):
            raise Invalid("wrong_password", "This is not your password.", field="current")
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
