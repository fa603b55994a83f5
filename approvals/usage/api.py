from django.db import connection
from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.usage import exporting, spending, waiting
from approvals.usage.selection import Selection, choose, select
from approvals.usage.shapes import show_spending, show_waiting
from signoff.api.views import ApiView
from signoff.spreadsheets import MEDIA_TYPE

_FORMATS = ("json", "csv")


class ModelUsage(ApiView):
    def get(self, request: Request) -> HttpResponseBase:
        query = request.query_params.dict()
        selection = select(self.member, query, spending.DIMENSIONS)
        if choose(query, "format", _FORMATS, "json") == "csv":
            return _download(exporting.SPENDING, selection)
        by = choose(query, "by", spending.DIMENSIONS, "model")
        return Response(show_spending(selection, spending.read_spending(selection, by)))


class ApprovalUsage(ApiView):
    def get(self, request: Request) -> HttpResponseBase:
        query = request.query_params.dict()
        selection = select(self.member, query, waiting.DIMENSIONS)
        if choose(query, "format", _FORMATS, "json") == "csv":
            return _download(exporting.WAITING, selection)
        return Response(show_waiting(selection, waiting.read_waiting(selection)))


def _download(sheet: exporting.Sheet, selection: Selection) -> StreamingHttpResponse:
    connection.close()  # Back to the pool for as long as the download lasts.
    name = f"{sheet.name}-{selection.since}-to-{selection.until}.csv"
    disposition = content_disposition_header(True, name)
    return StreamingHttpResponse(
        sheet.parts(selection),
        content_type=MEDIA_TYPE,
        headers={"Cache-Control": "no-store", "Content-Disposition": disposition},
    )
