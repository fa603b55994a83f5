"""Every section of the team file under /settings, an entry at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Generic, NotRequired, TypeVar

from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from signoff.accounts.scopes import Scope
from signoff.accounts.teams import require_admin
from signoff.api.operations import Operation, Page, operation
from signoff.api.views import each
from signoff.teamfile import editing
from signoff.teamfile.entries import name_in
from signoff.teamfile.faults import Fault, FaultData, Refused
from signoff.teamfile.sections import sections
from signoff.teamfile.specs import Entry
from signoff.teamsettings.api_base import (
    ADMINS,
    IF_MATCH,
    VERSIONED,
    DryRun,
    SettingsView,
    versioned,
)

EntryT = TypeVar("EntryT")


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
    @operation("list_{key}_entries", SettingPage, errors=ADMINS)
    def get(self, request: Request, key: str) -> Response:
        """List {noun}s."""
        table = editing.access_section(self.member, key).table
        stored = {entry.row.id: entry for entry in editing.list_entries(self.member, key)}
        rows = table.objects.filter(id__in=stored).only("id")
        return self.page(rows, each(lambda row: _entry_shape(stored[row.id])))


class OneEntry(SectionView):
    scope = Scope.ALL

    @operation("get_{key}_entry", Setting, errors=ADMINS)
    def get(self, request: Request, key: str, name: str) -> Response:
        """Get one {noun}."""
        return versioned(_entry_shape(editing.access_entry(self.member, key, name)))

    @operation(
        "put_{key}_entry",
        Setting,
        status=(201, 200),
        query=DryRun,
        body=Entry,
        headers=IF_MATCH,
        errors=VERSIONED | {400: "invalid_configuration", 428: "version_required"},
    )
    def put(self, request: Request, key: str, name: str) -> Response:
        """Add or replace one {noun}.

        It replaces the whole entry.

        To change one that exists, send its version in `If-Match`. Leave out a secret to keep it, or
        send `""` to remove it. Changing the entry's address removes it too. Only an operator may
        set what is for the operator alone.
        """
        require_admin(self.member)
        data = entry_named(name, self.body)
        with self.unless_dry_run():
            stored, created = editing.put_entry(self.member, key, data, self.expected_version)
            shape = _entry_shape(stored)
            if stored.generated and not self.is_dry_run:
                shape["generated"] = dict(stored.generated)
            return versioned(shape, 201 if created else 200)

    @operation(
        "delete_{key}_entry", query=DryRun, headers=IF_MATCH, errors=VERSIONED | {409: "in_use"}
    )
    def delete(self, request: Request, key: str, name: str) -> Response:
        """Delete one {noun}.

        While other entries refer to it, the answer is 409 and names them.
        """
        with self.unless_dry_run():
            editing.delete_entry(self.member, key, name, self.expected_version)
        return Response(status=204)


def entry_named(name: str, body: dict[str, Any]) -> dict[str, Any]:
    """The body, which need not repeat the name in the address."""
    data = {"name": name} | body
    if name_in(data) != name_in({"name": name}):
        reason = "This differs from the name in the address. An entry cannot be renamed."
        raise Refused([Fault(("name",), reason)])
    return data


def _entry_shape(stored: editing.Stored) -> dict[str, Any]:
    return {
        "name": stored.name,
        "entry": stored.data,
        "secrets": stored.secrets,
        "warnings": [warning.shape for warning in stored.warnings],
        "version": stored.version,
    }
