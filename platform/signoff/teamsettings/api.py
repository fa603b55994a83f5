"""Every section of the team file under /settings, and the team's members and invitations."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from signoff.accounts import invitations, roster
from signoff.accounts.models import Invitation, Member, Role
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView, each
from signoff.errors import Invalid
from signoff.teamfile import editing
from signoff.teamfile.entries import name_in, require_admin
from signoff.teamfile.faults import Fault, Refused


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
        given = self.request.query_params.get("dry_run", "false").strip().lower()
        if given not in ("true", "false", "1", "0"):
            raise Invalid("invalid_parameter", "dry_run: Use true or false.", field="dry_run")
        return given in ("true", "1")

    @contextmanager
    def unless_dry_run(self) -> Iterator[None]:
        """A dry run does all the work, so it cannot differ from the real one."""
        is_dry_run = self.is_dry_run
        with transaction.atomic():
            yield
            transaction.set_rollback(is_dry_run)


class Entries(SettingsView):
    def get(self, request: Request, key: str) -> Response:
        table = editing.access_section(self.member, key).table
        stored = {entry.row.id: entry for entry in editing.list_entries(self.member, key)}
        rows = table.objects.filter(id__in=stored).only("id")
        return self.page(rows, each(lambda row: _entry_shape(stored[row.id])))


class OneEntry(SettingsView):
    scope = Scope.ALL

    def get(self, request: Request, key: str, name: str) -> Response:
        return _versioned(_entry_shape(editing.access_entry(self.member, key, name)))

    def put(self, request: Request, key: str, name: str) -> Response:
        require_admin(self.member)
        data = self.entry_named(name)
        with self.unless_dry_run():
            stored, created = editing.put_entry(self.member, key, data, self.expected_version)
            shape = _entry_shape(stored)
            if stored.generated and not self.is_dry_run:
                shape["generated"] = dict(stored.generated)
            return _versioned(shape, 201 if created else 200)

    def delete(self, request: Request, key: str, name: str) -> Response:
        with self.unless_dry_run():
            editing.delete_entry(self.member, key, name, self.expected_version)
        return Response(status=204)


class MemberChange(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.values, required=False)
    groups = serializers.ListField(child=serializers.CharField(), required=False)


class NewInvitation(MemberChange):
    expires_after = serializers.CharField(required=False)
    uses = serializers.IntegerField(required=False)
    note = serializers.CharField(required=False, allow_blank=True)


class Acceptance(serializers.Serializer[Any]):
    token = serializers.CharField()


class Members(SettingsView):
    def get(self, request: Request) -> Response:
        return self.page(roster.list_members(self.member), each(_member_shape))


class OneMember(SettingsView):
    scope = Scope.ALL

    def get(self, request: Request, username: str) -> Response:
        return _versioned(_member_shape(roster.access_member(self.member, username)))

    def patch(self, request: Request, username: str) -> Response:
        require_admin(self.member)
        change = self.parse(MemberChange)
        with self.unless_dry_run():
            changed = roster.change_member(self.member, username, self.expected_version, **change)
            return _versioned(_member_shape(changed))

    def delete(self, request: Request, username: str) -> Response:
        with self.unless_dry_run():
            roster.remove_member(self.member, username, self.expected_version)
        return Response(status=204)


class Invitations(SettingsView):
    scope = Scope.ALL

    def get(self, request: Request) -> Response:
        found = invitations.list_invitations(self.member)
        return self.page(found, each(_invitation_shape), newest_first=True)

    def post(self, request: Request) -> Response:
        require_admin(self.member)
        site_url, terms = request.build_absolute_uri("/"), self.parse(NewInvitation)
        with self.unless_dry_run():
            made, link = invitations.invite(self.member, site_url=site_url, **terms)
            shape = _invitation_shape(made) | {"link": None if self.is_dry_run else link}
            return Response(shape, 201, headers={"Cache-Control": "no-store"})


class OneInvitation(SettingsView):
    scope = Scope.ALL

    def delete(self, request: Request, id: str) -> Response:
        with self.unless_dry_run():
            invitations.revoke_invitation(self.member, id)
        return Response(status=204)


class AcceptedInvitation(SettingsView):
    scope = Scope.ALL

    def post(self, request: Request) -> Response:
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
