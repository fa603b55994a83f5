"""Requests as programs see them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from django.db.models import Prefetch, QuerySet

from agents.shapes import show_id, show_time
from approvals.models import Request, Vote


class RequestData(TypedDict):
    id: str
    session: str
    turn: str
    call: str
    status: str
    requester: str
    agent_path: list[str]
    settled_by: str | None
    created_at: str
    expires_at: str | None


class VoteData(TypedDict):
    user: str
    decision: str
    digest: str
    note: str
    at: str


class RequirementData(TypedDict):
    # None for the requester or an admin.
    group: str | None
    count: int
    exclude_requester: bool
    approvals: int


class ApprovalData(RequestData):
    tool: str
    arguments: dict[str, Any]
    digest: str
    rules: list[str]
    requirements: list[RequirementData]
    votes: list[VoteData]
    # An earlier call to this tool that may have run, and the sentence that says so.
    after_unknown: str | None
    warning: str | None


class QuestionData(RequestData):
    title: str
    question: str
    suggestions: list[str]
    answer: str | None


class UnknownData(RequestData):
    tool: str
    arguments: dict[str, Any]
    idempotency_key: str
    note: str


def in_full(requests: QuerySet[Request]) -> QuerySet[Request]:
    """With all that showing them reads."""
    related = requests.select_related("call", "requester", "settled_by")
    return related.prefetch_related(
        "requirements", Prefetch("votes", Vote.objects.select_related("user"))
    )


def show_request(request: Request) -> Mapping[str, Any]:
    match request.kind:
        case Request.Kind.APPROVAL:
            return show_approval(request)
        case Request.Kind.QUESTION:
            return show_question(request)
    return show_unknown(request)


def show_by_kind(requests: Iterable[Request]) -> dict[str, list[Mapping[str, Any]]]:
    shown: dict[str, list[Mapping[str, Any]]] = {f"{kind}s": [] for kind in Request.Kind}
    for request in requests:
        shown[f"{request.kind}s"].append(show_request(request))
    return shown


def show_approval(request: Request) -> ApprovalData:
    tool = request.call.tool
    warning = f"An earlier call to {tool} in this turn may have run: its outcome is unknown."
    return ApprovalData(
        **_show(request),
        tool=tool,
        arguments=request.arguments,
        digest=request.digest,
        rules=request.rules,
        requirements=[
            RequirementData(
                group=requirement.group or None,
                count=requirement.count,
                exclude_requester=requirement.exclude_requester,
                approvals=request.approvals_for(requirement),
            )
            for requirement in request.requirements.all()
        ],
        votes=[
            VoteData(
                user=vote.user.username,
                decision=vote.decision,
                digest=vote.digest,
                note=vote.note,
                at=vote.created_at.isoformat(),
            )
            for vote in request.votes.all()
        ],
        after_unknown=show_id(request.after_unknown_id),
        warning=warning if request.after_unknown_id else None,
    )


def show_question(request: Request) -> QuestionData:
    return QuestionData(
        **_show(request),
        title=request.arguments["title"],
        question=request.arguments["question"],
        suggestions=request.arguments.get("suggestions", []),
        answer=request.response if request.status == Request.Status.ANSWERED else None,
    )


def show_unknown(request: Request) -> UnknownData:
    return UnknownData(
        **_show(request),
        tool=request.call.tool,
        arguments=request.arguments,
        idempotency_key=request.call.idempotency_key,
        note=request.response,
    )


def _show(request: Request) -> RequestData:
    return RequestData(
        id=str(request.id),
        session=str(request.session_id),
        turn=str(request.turn_id),
        call=str(request.call_id),
        status=request.status,
        requester=request.requester.username,
        agent_path=request.agent_path,
        settled_by=request.settled_by.username if request.settled_by else None,
        created_at=request.created_at.isoformat(),
        expires_at=show_time(request.expires_at),
    )
