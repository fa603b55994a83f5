from collections.abc import AsyncIterator

from django.db import connection
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from rest_framework.response import Response

from signoff import threads
from signoff.api.views import ApiView, each
from signoff.audit.access import entries_of, given_filters, narrow, require_reader
from signoff.audit.exporting import FORMATS, Export, signed_head
from signoff.audit.shapes import show_entry
from signoff.errors import Invalid


class Entries(ApiView):
    def get(self, request: Request) -> Response:
        entries = narrow(entries_of(self.member), given_filters(request.query_params.dict()))
        return self.page(entries, each(show_entry), key="seq")


class CurrentHead(ApiView):
    def get(self, request: Request) -> Response:
        require_reader(self.member)
        return Response(signed_head(self.member.team))


class Download(ApiView):
    def get(self, request: Request) -> StreamingHttpResponse:
        require_reader(self.member)
        format, team = request.query_params.get("format") or "jsonl", self.member.team
        if format not in FORMATS:
            detail = f"format: Use {' or '.join(FORMATS)}."
            raise Invalid("invalid_parameter", detail, field="format")
        export = FORMATS[format](team, given_filters(request.query_params.dict()))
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
