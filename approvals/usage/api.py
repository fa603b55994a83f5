from django.db import connection
from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.usage import exporting, spending, waiting
from approvals.usage.selection import DEFAULT_PERIOD, PERIODS, Selection, select
from approvals.usage.shapes import SpendingData, WaitingData, show_spending, show_waiting
from signoff.api.operations import operation
from signoff.api.queries import Query, text
from signoff.api.views import ApiView
from signoff.formats.spreadsheets import MEDIA_TYPE

_REFUSALS = {403: "auditors_only"}


class UsageFilters(Query):
    period = serializers.ChoiceField(list(PERIODS), default=DEFAULT_PERIOD)
    since = text("The first day, such as 2026-03-01, in place of `period`.")
    until = text("The last day.")
    user = text("A username. A plain member gets only their own figures.")
    agent = text("An agent's name.")
    format = serializers.ChoiceField(["json", "csv"], default="json")


class SpendingFilters(UsageFilters):
    model = text("A model's name.")
    by = serializers.ChoiceField(
        spending.DIMENSIONS, default="model", help_text="What each day is split by."
    )


class WaitingFilters(UsageFilters):
    tool = text("A tool's name.")
    rule = text("A rule's name.")


class ModelUsage(ApiView):
    @operation(
        "get_usage", SpendingData, media=["text/csv"], query=SpendingFilters, errors=_REFUSALS
    )
    def get(self, request: Request) -> HttpResponseBase:
        """Get tokens and cost.

        Null means unknown. As CSV, it has a row for each day, user, agent and model.
        """
        selection = select(self.member, self.query, spending.DIMENSIONS)
        if self.query["format"] == "csv":
            return _download(exporting.SPENDING, selection)
        by = self.query["by"]
        return Response(show_spending(selection, spending.read_spending(selection, by)))


class ApprovalUsage(ApiView):
    @operation(
        "get_approval_usage",
        WaitingData,
        media=["text/csv"],
        query=WaitingFilters,
        errors=_REFUSALS,
    )
    def get(self, request: Request) -> HttpResponseBase:
        """Get the outcomes and waits of approvals.

        As CSV, it has a row for each approval.
        """
        selection = select(self.member, self.query, waiting.DIMENSIONS)
        if self.query["format"] == "csv":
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
