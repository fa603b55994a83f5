"""Reading the inbox."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response
from typing_extensions import TypedDict

from approvals.gate.explaining import Explanation, explain
from approvals.inbox import shapes
from approvals.inbox.access import access_judged_call, access_request, group_names, may_settle
from approvals.inbox.search import SETTLED, find_requests
from approvals.inbox.shapes import in_full, show_request
from approvals.models import Request
from approvals.policy.roster import shortfall
from signoff.accounts.models import Member
from signoff.api.operations import Page, operation
from signoff.api.queries import Id, Paging, choice, text
from signoff.api.views import ApiView


class Settling(TypedDict):
    may_settle: bool
    """Whether the caller may."""
    shortfall: str | None
    """Why too few people could approve it, if that is so."""


class ApprovalItem(shapes.ApprovalData, Settling):
    kind: Literal["approval"]


class QuestionItem(shapes.QuestionData, Settling):
    kind: Literal["question"]


class UnknownItem(shapes.UnknownData, Settling):
    kind: Literal["unknown"]


class TopUpItem(shapes.TopUpData, Settling):
    kind: Literal["top_up"]


class InboxPage(TypedDict):
    results: list[ApprovalItem | QuestionItem | UnknownItem | TopUpItem]
    next: str | None


class RequestFilters(Paging):
    scope = choice(
        ["mine", "team"],
        "`mine` is what the caller requested or may settle. With `team`, admins and auditors get "
        "all of the team's but other people's questions.",
    )
    status = choice([*Request.Status.values, SETTLED], "`settled` is any but `pending`.")
    session = Id(required=False)
    tool = text("A tool's name.")
    requester = text("A username.")
    voter = text("The username of someone who voted on it or settled it.")
    q = text("Words on the card.")


class InboxFilters(RequestFilters):
    kind = choice(Request.Kind.values)


class _Requests(ApiView):
    def many(self, **more: str) -> Response:
        filters = {name: str(value) for name, value in self.query.items()} | more
        return self.page(
            in_full(find_requests(self.member, filters)), partial(show_to, self.member)
        )

    def one(self, id: str, kind: Request.Kind) -> Response:
        return Response(show_to(self.member, [access_request(self.member, id, kind)])[0])


class Inbox(_Requests):
    @operation("list_inbox", InboxPage, query=InboxFilters)
    def get(self, request: HttpRequest) -> Response:
        """List the inbox.

        Requests of every kind. Those that still wait have the status `pending`.
        """
        return self.many()


class Approvals(_Requests):
    @operation("list_approvals", Page[ApprovalItem], query=RequestFilters)
    def get(self, request: HttpRequest) -> Response:
        """List approvals."""
        return self.many(kind=Request.Kind.APPROVAL)


class OneApproval(_Requests):
    @operation("get_approval", ApprovalItem)
    def get(self, request: HttpRequest, id: str) -> Response:
        """Get an approval."""
        return self.one(id, Request.Kind.APPROVAL)


class Questions(_Requests):
    @operation("list_questions", Page[QuestionItem], query=RequestFilters)
    def get(self, request: HttpRequest) -> Response:
        """List questions."""
        return self.many(kind=Request.Kind.QUESTION)


class OneQuestion(_Requests):
    @operation("get_question", QuestionItem)
    def get(self, request: HttpRequest, id: str) -> Response:
        """Get a question."""
        return self.one(id, Request.Kind.QUESTION)


class Unknowns(_Requests):
    @operation("list_unknowns", Page[UnknownItem], query=RequestFilters)
    def get(self, request: HttpRequest) -> Response:
        """List calls of unknown outcome."""
        return self.many(kind=Request.Kind.UNKNOWN)


class OneUnknown(_Requests):
    @operation("get_unknown", UnknownItem)
    def get(self, request: HttpRequest, id: str) -> Response:
        """Get a call of unknown outcome."""
        return self.one(id, Request.Kind.UNKNOWN)


class TopUps(_Requests):
    @operation("list_top_ups", Page[TopUpItem], query=RequestFilters)
    def get(self, request: HttpRequest) -> Response:
        """List requests for top-ups."""
        return self.many(kind=Request.Kind.TOP_UP)


class OneTopUp(_Requests):
    @operation("get_top_up", TopUpItem)
    def get(self, request: HttpRequest, id: str) -> Response:
        """Get a request for a top-up."""
        return self.one(id, Request.Kind.TOP_UP)


class OneExplanation(ApiView):
    @operation("explain_call", Explanation)
    def get(self, request: HttpRequest, id: str) -> Response:
        """Explain a call's verdict.

        Which rules matched it, and why.
        """
        return Response(explain(access_judged_call(self.member, id)))


def show_to(member: Member, requests: Sequence[Request]) -> list[Mapping[str, Any]]:
    """With what depends on the team as it is now, and so is in no event."""
    groups = group_names(member) if any(request.is_pending for request in requests) else ()
    return [
        {
            **show_request(request),
            "kind": request.kind,
            "may_settle": may_settle(member, groups, request),
            "shortfall": shortfall(request, member.team),
        }
        for request in requests
    ]
