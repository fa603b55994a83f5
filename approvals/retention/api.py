from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import access_session
from approvals.retention import actions, periods
from approvals.retention.holdings import Holdings, HoldingsData
from approvals.retention.models import Period
from signoff.accounts import operating
from signoff.accounts.access import require_operator
from signoff.accounts.models import User
from signoff.accounts.scopes import Scope
from signoff.accounts.teams import require_reader
from signoff.api.operations import operation
from signoff.api.queries import Query
from signoff.api.views import ApiView


class ErasurePreviewData(TypedDict):
    username: str
    under_way: bool
    teams: list[HoldingsData]


class ProgressData(TypedDict):
    done: bool
    """If false, it goes on by itself. The preview answers 404 once it is done."""


class UserData(TypedDict):
    username: str
    active: bool
    operator: bool
    teams: list[str]


class Confirmation(serializers.Serializer[Any]):
    confirm = serializers.CharField(help_text="The username again.")
    audit = serializers.BooleanField(
        default=False, help_text="Erase their audit entries too. Only for an operator."
    )


class UserChange(serializers.Serializer[Any]):
    active = serializers.BooleanField()


class Proposal(Query):
    name = serializers.ChoiceField(Period.Name.values, help_text="What the period is for.")
    keep_for = serializers.CharField(help_text='Such as "90 days".')


class Reach(ApiView):
    @operation(
        "preview_retention",
        periods.ReachData,
        query=Proposal,
        errors={400: "invalid_parameter", 403: "admins_only"},
    )
    def get(self, request: Request) -> Response:
        """Preview a retention period.

        How much it would delete, if it were saved.
        """
        require_reader(self.member)
        name = self.query["name"]
        seconds = periods.checked_period(name, self.query["keep_for"])
        return Response(periods.reach_of(self.member.team, name, seconds))


class SessionFate(ApiView):
    @operation("get_session_retention", periods.FateData)
    def get(self, request: Request, id: str) -> Response:
        """Get when a session will be deleted."""
        fate = periods.fate_of(access_session(self.member, id))
        at, reason = (fate[0].isoformat(), fate[1]) if fate else (None, None)
        return Response(periods.FateData(deletes_at=at, reason=reason))


class MemberErasure(ApiView):
    scope = Scope.ALL

    @operation("preview_member_erasure", ErasurePreviewData, errors={403: "admins_only"})
    def get(self, request: Request, username: str) -> Response:
        """Preview the deletion of a member's data.

        For admins. It works for someone who has left the team too.
        """
        user, team = actions.access_person(self.member, username), self.member.team
        under_way = user.erasures.filter(team=team).exists()
        teams = [Holdings(team, user).count()]
        return Response(
            ErasurePreviewData(username=user.username, under_way=under_way, teams=teams)
        )

    @operation(
        "erase_member",
        ProgressData,
        status=202,
        body=Confirmation,
        errors={
            400: "not_confirmed",
            403: "admins_only operators_only",
            409: "last_admin own_data stand_in",
        },
    )
    def post(self, request: Request, username: str) -> Response:
        """Delete a member's data.

        Removes them from the team, and deletes what it has of theirs. It cannot be undone.
        """
        actions.access_person(self.member, username)
        done = actions.erase_in_team(self.member, username, **self.parse(Confirmation))
        return Response(ProgressData(done=done), 202)


class OperatorView(ApiView):
    read_scope = scope = Scope.ALL

    def user_named(self, username: str) -> User:
        require_operator(self.member.user)
        return operating.find_user(username)


class OneUser(OperatorView):
    @operation("get_user", UserData, errors={403: "operators_only"})
    def get(self, request: Request, username: str) -> Response:
        """Get any user, as an operator."""
        user = self.user_named(username)
        teams = sorted(user.memberships.values_list("team__name", flat=True))
        active, operator = user.is_active, user.is_superuser
        return Response(
            UserData(username=user.username, active=active, operator=operator, teams=teams)
        )

    @operation(
        "update_user",
        UserData,
        body=UserChange,
        errors={403: "operators_only", 409: "last_admin own_access"},
    )
    def patch(self, request: Request, username: str) -> Response:
        """Deactivate or activate a user.

        Deactivating ends their sign-ins, tokens, grants, schedules and work. Activating brings
        none of these back.
        """
        user = self.user_named(username)
        operating.set_access(self.member.user, user, **self.parse(UserChange))
        return self.get(request, username)


class UserErasure(OperatorView):
    @operation("preview_user_erasure", ErasurePreviewData, errors={403: "operators_only"})
    def get(self, request: Request, username: str) -> Response:
        """Preview the deletion of a user, as an operator."""
        user = self.user_named(username)
        teams, under_way = actions.preview_everywhere(user), user.erasures.exists()
        return Response(
            ErasurePreviewData(username=user.username, under_way=under_way, teams=teams)
        )

    @operation(
        "erase_user",
        ProgressData,
        status=202,
        body=Confirmation,
        errors={400: "not_confirmed", 403: "operators_only", 409: "last_admin own_data stand_in"},
    )
    def post(self, request: Request, username: str) -> Response:
        """Delete a user.

        Deletes their data in every team, and then the account. It cannot be undone.
        """
        user = self.user_named(username)
        done = actions.erase_everywhere(self.member.user, user, **self.parse(Confirmation))
        return Response(ProgressData(done=done), 202)
