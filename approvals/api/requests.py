"""Reading the inbox."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response

from approvals.access import access_judged_call, access_request, group_names, may_settle
from approvals.explaining import explain
from approvals.finding import find_requests
from approvals.models import Request
from approvals.policy.roster import shortfall
from approvals.shapes import in_full, show_request
from signoff.accounts.models import Member
from signoff.api.views import ApiView


class Requests(ApiView):
    kind = Request.Kind.APPROVAL

    def get(self, request: HttpRequest) -> Response:
        requests = find_requests(self.member, request.query_params.dict()).filter(kind=self.kind)
        return self.page(in_full(requests), partial(show_to, self.member))


class OneRequest(ApiView):
    kind = Request.Kind.APPROVAL

    def get(self, request: HttpRequest, id: str) -> Response:
        return Response(show_to(self.member, [access_request(self.member, id, self.kind)])[0])


class Explanation(ApiView):
    def get(self, request: HttpRequest, id: str) -> Response:
        return Response(explain(access_judged_call(self.member, id)))


def show_to(member: Member, requests: Sequence[Request]) -> list[Mapping[str, Any]]:
    """With what depends on the team as it is now, and so is in no event."""
    groups = group_names(member) if any(request.is_pending for request in requests) else ()
    return [
        {
            **show_request(request),
            "may_settle": may_settle(member, groups, request),
            "shortfall": shortfall(request, member.team),
        }
        for request in requests
    ]
