"""Requests as programs see them."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from django.db.models import Prefetch, QuerySet
from typing_extensions import TypedDict

from agents.shapes import show_id, show_time
from approvals.budgets.standing import AmountData, StandingData
from approvals.grants.offers import describe
from approvals.models import Request, Requirement, Vote
from approvals.policy.opinions import Demand
from signoff.api.hints import among


class RequestData(TypedDict):
    id: str
    session: str
    turn: str
    frame: str
    call: str | None
    """Null for a top-up."""
    status: Annotated[str, among(Request.Status)]
    requester: str
    agent_path: list[str]
    # The session's source and label, and the turn's origin.
    source: str
    label: str | None
    origin: str
    # The three in words. Show this: a label alone is the caller's word.
    comes_from: str
    settled_by: str | None
    created_at: str
    expires_at: str | None


class VoteData(TypedDict):
    user: str
    decision: Annotated[str, among(Vote.Decision)]
    digest: str
    note: str
    at: str


class RequirementData(TypedDict):
    group: str | None
    """With no group and no users: the requester or an admin."""
    users: list[str]
    count: int
    exclude_requester: bool
    approvals: int
    escalate_to: str | None
    """A second group, whose votes count too once it is escalated."""
    escalate_at: str | None
    escalated: bool


class OfferData(TypedDict):
    reach: str
    description: str


class ApprovalData(RequestData):
    tool: str
    # The requester's own program declared the tool and runs it, and not Signoff.
    by_caller: bool
    tool_description: str | None
    """The start of what that program says of its tool."""
    is_plan: bool
    """`arguments.plan` is then a plan. Approving it ends plan mode, and rejecting sends it back."""
    arguments: dict[str, Any]
    asked_arguments: dict[str, Any] | None
    """The model's own, if an approver has edited them.
    """
    edited_by: list[str]
    """A username for each edit."""
    preview: str | None
    """The diff that a write or an edit would make."""
    digest: str
    """Send it with a decision, which then holds for these arguments only."""
    asked_for: str
    """The start of the message that began the turn."""
    reason: str
    """The start of what the agent said with the call."""
    rules: list[str]
    demands: list[Demand]
    """The hooks that demand this approval."""
    untrusted: list[str]
    """The sources of untrusted content that the session had read."""
    requirements: list[RequirementData]
    votes: list[VoteData]
    """Those cast since the last edit."""
    reminders: int
    allow_again: list[OfferData]
    """The grants that an approving vote may make."""
    after_unknown: str | None
    """An earlier call to this tool that may have run. `warning` says so in words."""
    warning: str | None


class QuestionData(RequestData):
    title: str
    question: str
    suggestions: list[str]
    server: str | None
    """The MCP server that asks."""
    form: dict[str, Any] | None
    """A JSON Schema of what the server wants. The answer is then JSON."""
    answer: str | None


class UnknownData(RequestData):
    tool: str
    arguments: dict[str, Any]
    idempotency_key: str
    finding: Annotated[str, among(Request.Finding)] | None
    note: str


class SpentBudgetData(StandingData):
    """How the budget stood."""

    suggested: AmountData
    added: AmountData | None


class TopUpData(RequestData):
    budget: SpentBudgetData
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
        case Request.Kind.TOP_UP:
            return TopUpData(**_show(request), budget=request.budget, note=request.response)
    return show_unknown(request)


def show_by_kind(requests: Iterable[Request]) -> dict[str, list[Mapping[str, Any]]]:
    shown: dict[str, list[Mapping[str, Any]]] = {f"{kind}s": [] for kind in Request.Kind}
    for request in requests:
        shown[f"{request.kind}s"].append(show_request(request))
    return shown


def show_approval(request: Request) -> ApprovalData:
    call, tool = request.subject, request.subject.tool
    warning = f"An earlier call to {tool} may have run: its outcome is unknown."
    return ApprovalData(
        **_show(request),
        tool=tool,
        by_caller=call.by_caller,
        tool_description=request.tool_description or None,
        is_plan=request.is_plan,
        arguments=request.arguments,
        asked_arguments=call.asked_arguments,
        edited_by=call.edited_by,
        preview=request.preview or None,
        digest=request.digest,
        asked_for=request.asked_for,
        reason=request.reason,
        rules=request.rules,
        demands=request.demands,
        untrusted=request.untrusted,
        requirements=[_show_requirement(request, r) for r in request.requirements.all()],
        votes=[_show_vote(vote) for vote in request.standing_votes],
        reminders=request.reminders,
        allow_again=[
            OfferData(
                reach=offer["reach"], description=describe(offer, tool, request.agent_path[-1])
            )
            for offer in request.offers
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
        server=request.arguments.get("server"),
        form=request.form,
        answer=request.response if request.status == Request.Status.ANSWERED else None,
    )


def show_unknown(request: Request) -> UnknownData:
    return UnknownData(
        **_show(request),
        tool=request.subject.tool,
        arguments=request.arguments,
        idempotency_key=request.subject.idempotency_key,
        finding=request.finding or None,
        note=request.response,
    )


def _show_requirement(request: Request, requirement: Requirement) -> RequirementData:
    return RequirementData(
        group=requirement.group or None,
        users=requirement.users,
        count=requirement.count,
        exclude_requester=requirement.exclude_requester,
        approvals=request.approvals_for(requirement),
        escalate_to=requirement.escalate_to or None,
        escalate_at=show_time(requirement.escalate_at),
        escalated=requirement.escalated,
    )


def _show_vote(vote: Vote) -> VoteData:
    return VoteData(
        user=vote.user.username,
        decision=vote.decision,
        digest=vote.digest,
        note=vote.note,
        at=vote.created_at.isoformat(),
    )


def _show(request: Request) -> RequestData:
    return RequestData(
        id=str(request.id),
        session=str(request.session_id),
        turn=str(request.turn_id),
        frame=str(request.frame_id),
        call=show_id(request.call_id),
        status=request.status,
        requester=request.requester.username,
        agent_path=request.agent_path,
        source=request.source,
        label=request.label or None,
        origin=request.origin,
        comes_from=request.comes_from,
        settled_by=request.settled_by.username if request.settled_by else None,
        created_at=request.created_at.isoformat(),
        expires_at=show_time(request.expires_at),
    )
