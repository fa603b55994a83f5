"""The team's members and invitations."""

from typing import Annotated, Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from signoff.accounts import invitations, roster
from signoff.accounts.models import Invitation, Member, Role
from signoff.accounts.scopes import Scope
from signoff.accounts.teams import require_admin
from signoff.api.hints import among
from signoff.api.operations import Page, operation
from signoff.api.queries import Flag, Paging, choice, text
from signoff.api.views import each
from signoff.teamsettings.api_base import (
    ADMINS,
    IF_MATCH,
    VERSIONED,
    DryRun,
    SettingsView,
    versioned,
)


class MemberData(TypedDict):
    username: str
    name: str
    role: Annotated[str, among(Role)]
    groups: list[str]
    active: bool
    version: str


class JoinedMemberData(MemberData):
    team: str


class InvitationData(TypedDict):
    id: str
    note: str
    role: Annotated[str, among(Role)]
    groups: list[str]
    uses_left: int
    expires_at: str
    invited_by: str


class NewInvitationData(InvitationData):
    link: str | None
    """It is given only this once, and not in a dry run."""


class MemberFilters(Paging):
    role = choice(Role.values)
    group = text("A group's name.")
    active = Flag(required=False)
    lookups = {"role": "role", "group": "groups__name", "active": "user__is_active"}


class MemberChange(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.values, required=False)
    groups = serializers.ListField(child=serializers.CharField(), required=False)


class NewInvitation(MemberChange):
    expires_after = serializers.CharField(required=False, help_text="A duration, such as `7d`.")
    uses = serializers.IntegerField(required=False, help_text="How many people may join by it.")
    note = serializers.CharField(required=False, allow_blank=True)


class Acceptance(serializers.Serializer[Any]):
    token = serializers.CharField(help_text="From the invitation's link.")


class Members(SettingsView):
    @operation("list_members", Page[MemberData], query=MemberFilters, errors=ADMINS)
    def get(self, request: Request) -> Response:
        """List members."""
        return self.page(roster.list_members(self.member), each(_member_shape))


class OneMember(SettingsView):
    scope = Scope.ALL

    @operation("get_member", MemberData, errors=ADMINS)
    def get(self, request: Request, username: str) -> Response:
        """Get a member."""
        return versioned(_member_shape(roster.access_member(self.member, username)))

    @operation(
        "change_member",
        MemberData,
        query=DryRun,
        body=MemberChange,
        headers=IF_MATCH,
        errors=VERSIONED | {400: "unknown_group", 409: "last_admin"},
    )
    def patch(self, request: Request, username: str) -> Response:
        """Change a member's role or groups."""
        require_admin(self.member)
        change = self.parse(MemberChange)
        with self.unless_dry_run():
            changed = roster.change_member(self.member, username, self.expected_version, **change)
            return versioned(_member_shape(changed))

    @operation(
        "remove_member", query=DryRun, headers=IF_MATCH, errors=VERSIONED | {409: "last_admin"}
    )
    def delete(self, request: Request, username: str) -> Response:
        """Remove a member."""
        with self.unless_dry_run():
            roster.remove_member(self.member, username, self.expected_version)
        return Response(status=204)


class Invitations(SettingsView):
    scope = Scope.ALL

    @operation("list_invitations", Page[InvitationData], errors=ADMINS)
    def get(self, request: Request) -> Response:
        """List open invitations."""
        found = invitations.list_invitations(self.member)
        return self.page(found, each(_invitation_shape), newest_first=True)

    @operation(
        "invite",
        NewInvitationData,
        status=201,
        query=DryRun,
        body=NewInvitation,
        errors=ADMINS | {400: "unknown_group", 409: "too_many_invitations"},
    )
    def post(self, request: Request) -> Response:
        """Make an invitation."""
        require_admin(self.member)
        site_url, terms = request.build_absolute_uri("/"), self.parse(NewInvitation)
        with self.unless_dry_run():
            made, link = invitations.invite(self.member, site_url=site_url, **terms)
            shape = _invitation_shape(made) | {"link": None if self.is_dry_run else link}
            return Response(shape, 201, headers={"Cache-Control": "no-store"})


class OneInvitation(SettingsView):
    scope = Scope.ALL

    @operation("revoke_invitation", query=DryRun, errors=ADMINS)
    def delete(self, request: Request, id: str) -> Response:
        """Revoke an invitation."""
        with self.unless_dry_run():
            invitations.revoke_invitation(self.member, id)
        return Response(status=204)


class AcceptedInvitation(SettingsView):
    scope = Scope.ALL

    @operation(
        "accept_invitation",
        JoinedMemberData,
        status=201,
        query=DryRun,
        body=Acceptance,
        errors={403: "people_only", 409: "already_a_member being_erased", 410: "invitation_spent"},
    )
    def post(self, request: Request) -> Response:
        """Accept an invitation.

        For any role. The answer is the caller as a member of the link's team.
        """
        with self.unless_dry_run():
            joined = invitations.accept(self.parse(Acceptance)["token"], self.member.user)
            return Response(_member_shape(joined) | {"team": joined.team.name}, 201)


def _invitation_shape(invitation: Invitation) -> dict[str, Any]:
    return {"id": str(invitation.id), **invitations.terms_of(invitation)}


def _member_shape(member: Member) -> dict[str, Any]:
    return {
        "username": member.user.username,
        "name": member.user.display_name,
        "role": member.role,
        "groups": roster.group_names(member),
        "active": member.user.is_active,
        "version": roster.version_of_member(member),
    }
