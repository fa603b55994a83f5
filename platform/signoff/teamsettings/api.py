"""Every section of the team file under /settings, and the team's members and invitations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, Generic, NotRequired, TypeVar

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from signoff.accounts import invitations, roster
from signoff.accounts.models import Invitation, Member, Role
from signoff.accounts.scopes import Scope
from signoff.api.hints import among
from signoff.api.operations import Operation, Page, operation
from signoff.api.queries import Flag, Paging, Query, choice, text
from signoff.api.views import ApiView, each
from signoff.teamfile import editing
from signoff.teamfile.entries import name_in, require_admin
from signoff.teamfile.faults import Fault, FaultData, Refused
from signoff.teamfile.sections import sections
from signoff.teamfile.specs import Entry

EntryT = TypeVar("EntryT")

_ADMINS = {403: "admins_only"}
_VERSIONED = _ADMINS | {412: "stale_version"}
_IF_MATCH = {"If-Match": "The `version` that you read, or `*` for whatever is there."}


class Setting(TypedDict, Generic[EntryT]):
    name: str
    entry: EntryT
    """As in the team file, without defaults or secrets. It can be put back as it is."""
    secrets: list[str]
    """The fields in which a secret is stored."""
    warnings: list[FaultData]
    version: str
    """Also the answer's `ETag`."""
    generated: NotRequired[dict[str, str]]
    """Secrets that Signoff has just made for it. They are given only this once."""


SettingPage = Page[Setting[EntryT]]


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


class DryRun(Query):
    dry_run = Flag(default=False, help_text="Give the same answer, and save nothing.")


class MemberFilters(Paging):
    role = choice(Role.values)
    group = text("A group's name.")
    active = Flag(required=False)
    lookups = {"role": "role", "group": "groups__name", "active": "user__is_active"}


class SettingsView(ApiView):
    @property
    def expected_version(self) -> str | None:
        # A proxy that compresses an answer marks its ETag as weak.
        return (
            self.request.headers.get("If-Match", "").strip().removeprefix("W/").strip('"') or None
        )

    def entry_named(self, name: str) -> dict[str, Any]:
        """The body, which need not repeat the name in the address."""
        data = {"name": name} | self.body
        if name_in(data) != name_in({"name": name}):
            reason = "This differs from the name in the address. An entry cannot be renamed."
            raise Refused([Fault(("name",), reason)])
        return data

    @property
    def is_dry_run(self) -> bool:
        return bool(self.query["dry_run"])

    @contextmanager
    def unless_dry_run(self) -> Iterator[None]:
        """A dry run does all the work, so it cannot differ from the real one."""
        is_dry_run = self.is_dry_run
        with transaction.atomic():
            yield
            transaction.set_rollback(is_dry_run)


class SectionView(SettingsView):
    @classmethod
    def variants(cls, path: str, operation: Operation) -> Iterator[tuple[str, Operation]]:
        for key, section in sections().items():
            its_own = replace(
                operation,
                id=operation.id.format(key=key),
                summary=operation.summary.format(noun=section.noun),
                answer=operation.answer and operation.answer[section.spec],
                body=operation.body and section.spec,
            )
            yield path.replace("{key}", key), its_own


class Entries(SectionView):
    @operation("list_{key}_entries", SettingPage, errors=_ADMINS)
    def get(self, request: Request, key: str) -> Response:
        """List {noun}s."""
        table = editing.access_section(self.member, key).table
        stored = {entry.row.id: entry for entry in editing.list_entries(self.member, key)}
        rows = table.objects.filter(id__in=stored).only("id")
        return self.page(rows, each(lambda row: _entry_shape(stored[row.id])))


class OneEntry(SectionView):
    scope = Scope.ALL

    @operation("get_{key}_entry", Setting, errors=_ADMINS)
    def get(self, request: Request, key: str, name: str) -> Response:
        """Get one {noun}."""
        return _versioned(_entry_shape(editing.access_entry(self.member, key, name)))

    @operation(
        "put_{key}_entry",
        Setting,
        status=(201, 200),
        query=DryRun,
        body=Entry,
        headers=_IF_MATCH,
        errors=_VERSIONED | {400: "invalid_configuration", 428: "version_required"},
    )
    def put(self, request: Request, key: str, name: str) -> Response:
        """Add or replace one {noun}.

        It replaces the whole entry.

        To change one that exists, send its version in `If-Match`. Leave out a secret to keep it, or
        send `""` to remove it. Changing the entry's address removes it too. Only a superuser may
        set what is for the operator alone.
        """
        require_admin(self.member)
        data = self.entry_named(name)
        with self.unless_dry_run():
            stored, created = editing.put_entry(self.member, key, data, self.expected_version)
            shape = _entry_shape(stored)
            if stored.generated and not self.is_dry_run:
                shape["generated"] = dict(stored.generated)
            return _versioned(shape, 201 if created else 200)

    @operation(
        "delete_{key}_entry", query=DryRun, headers=_IF_MATCH, errors=_VERSIONED | {409: "in_use"}
    )
    def delete(self, request: Request, key: str, name: str) -> Response:
        """Delete one {noun}.

        While other entries refer to it, the answer is 409 and names them.
        """
        with self.unless_dry_run():
            editing.delete_entry(self.member, key, name, self.expected_version)
        return Response(status=204)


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
    @operation("list_members", Page[MemberData], query=MemberFilters, errors=_ADMINS)
    def get(self, request: Request) -> Response:
        """List members."""
        return self.page(roster.list_members(self.member), each(_member_shape))


class OneMember(SettingsView):
    scope = Scope.ALL

    @operation("get_member", MemberData, errors=_ADMINS)
    def get(self, request: Request, username: str) -> Response:
        """Get a member."""
        return _versioned(_member_shape(roster.access_member(self.member, username)))

    @operation(
        "change_member",
        MemberData,
        query=DryRun,
        body=MemberChange,
        headers=_IF_MATCH,
        errors=_VERSIONED | {400: "unknown_group", 409: "last_admin"},
    )
    def patch(self, request: Request, username: str) -> Response:
        """Change a member's role or groups."""
        require_admin(self.member)
        change = self.parse(MemberChange)
        with self.unless_dry_run():
            changed = roster.change_member(self.member, username, self.expected_version, **change)
            return _versioned(_member_shape(changed))

    @operation(
        "remove_member", query=DryRun, headers=_IF_MATCH, errors=_VERSIONED | {409: "last_admin"}
    )
    def delete(self, request: Request, username: str) -> Response:
        """Remove a member."""
        with self.unless_dry_run():
            roster.remove_member(self.member, username, self.expected_version)
        return Response(status=204)


class Invitations(SettingsView):
    scope = Scope.ALL

    @operation("list_invitations", Page[InvitationData], errors=_ADMINS)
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
        errors=_ADMINS | {400: "unknown_group", 409: "too_many_invitations"},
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

    @operation("revoke_invitation", query=DryRun, errors=_ADMINS)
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


def _entry_shape(stored: editing.Stored) -> dict[str, Any]:
    return {
        "name": stored.name,
        "entry": stored.data,
        "secrets": stored.secrets,
        "warnings": [warning.shape for warning in stored.warnings],
        "version": stored.version,
    }


def _member_shape(member: Member) -> dict[str, Any]:
    return {
        "username": member.user.username,
        "name": member.user.display_name,
        "role": member.role,
        "groups": roster.group_names(member),
        "active": member.user.is_active,
        "version": roster.version_of_member(member),
    }


def _versioned(shape: dict[str, Any], status: int = 200) -> Response:
    headers = {"ETag": f'"{shape["version"]}"', "Cache-Control": "no-store"}
    return Response(shape, status, headers=headers)
