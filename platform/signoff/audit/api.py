from collections.abc import AsyncIterator

from django.db import connection
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from signoff.api.operations import Page, operation
from signoff.api.queries import Paging, Query, text
from signoff.api.views import ApiView, each
from signoff.audit.access import entries_of, given_filters, narrow, require_reader
from signoff.audit.exporting import FORMATS, Export, signed_head
from signoff.audit.shapes import AuditEntryData, show_entry
from signoff.audit.signing import SignedHead
from signoff.db import threads

_REFUSALS = {403: "auditors_only", 503: "key_damaged"}


class EntryFilters(Query):
    type = text("A type, or its first word, such as `approval`.")
    actor = text("A username.")
    subject = text("An id, such as a call's.")
    since = text("A day or a time in ISO 8601, in UTC unless it says otherwise.")
    until = text("Likewise. Both ends are included.")


class EntryPaging(Paging, EntryFilters):
    pass


class DownloadOptions(EntryFilters):
    format = serializers.ChoiceField(list(FORMATS), default="jsonl")


class Entries(ApiView):
    @operation("list_audit_entries", Page[AuditEntryData], query=EntryPaging, errors=_REFUSALS)
    def get(self, request: Request) -> Response:
        """List the trail's entries.

        For admins and auditors, oldest first.
        """
        entries = narrow(entries_of(self.member), given_filters(self.query))
        return self.page(entries, each(show_entry), key="seq")


class CurrentHead(ApiView):
    @operation("get_audit_head", SignedHead, errors=_REFUSALS)
    def get(self, request: Request) -> Response:
        """Get the signed head."""
        require_reader(self.member)
        return Response(signed_head(self.member.team))


class Download(ApiView):
    @operation(
        "export_audit_trail",
        media=["application/jsonl", "text/csv"],
        query=DownloadOptions,
        errors=_REFUSALS,
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Export the trail.

        All of it as JSON Lines, which `signoff audit verify` checks. Or as CSV, the entries that
        match the filters.
        """
        require_reader(self.member)
        format, team = self.query["format"], self.member.team
        export = FORMATS[format](team, given_filters(self.query))
        connection.close()  # Back to the pool for as long as the download lasts.
        name = f"audit-{team.name}-{timezone.now():%Y-%m-%d}.{format}"
        disposition = content_disposition_header(True, name)
        return StreamingHttpResponse(
            _parts(export),
            content_type=export.media_type,
            headers={"Cache-Control": "no-store", "Content-Disposition": disposition},
        )


async def _parts(export: Export) -> AsyncIterator[str]:
    while part := await threads.read(export.read):
        yield part
