"""Settling what is in the inbox."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response
from typing_extensions import TypedDict

from approvals.actions.answers import answer_question, decline_form, fill_in_form
from approvals.actions.edits import edit_approval
from approvals.actions.top_ups import decide_top_up
from approvals.actions.unknowns import acknowledge_unknown
from approvals.actions.votes import cast_vote, cast_votes
from approvals.api.requests import ApprovalItem, QuestionItem, TopUpItem, UnknownItem, show_to
from approvals.budgets.top_ups import MOST_COST, MOST_TOKENS, Amount
from approvals.grants.actions import FOR_THE_SESSION, Wish
from approvals.inbox.access import access_request
from approvals.models import Request, Vote
from signoff.accounts.scopes import Scope
from signoff.api.operations import operation
from signoff.api.views import ApiView
from signoff.errors import Invalid, Problem


class Note(serializers.Serializer[Any]):
    note = serializers.CharField(
        default="", allow_blank=True, allow_null=True, trim_whitespace=False
    )


class Decision(Note):
    decision = serializers.ChoiceField(Vote.Decision.values)


class AllowAgain(serializers.Serializer[Any]):
    reach = serializers.CharField(
        default="arguments", help_text="One of the approval's `allow_again`."
    )
    lasting = serializers.CharField(
        default=FOR_THE_SESSION, help_text="`session`, or a duration such as `8h`."
    )


class OneVote(Decision):
    digest = serializers.CharField(help_text="The approval's, as the caller saw it.")
    allow_again = AllowAgain(
        default=None, allow_null=True, help_text="Also allow later calls like this one."
    )


class Chosen(serializers.Serializer[Any]):
    id = serializers.CharField()
    digest = serializers.CharField()


class ManyVotes(Decision):
    approvals = Chosen(many=True)


class Edit(serializers.Serializer[Any]):
    arguments = serializers.DictField()
    digest = serializers.CharField()


class Answer(serializers.Serializer[Any]):
    text = serializers.CharField(
        trim_whitespace=False,
        allow_blank=True,
        default=None,
        help_text="It also fills in a form of one field.",
    )
    values = serializers.DictField(
        default=None, help_text="For a question with a `form`. Omitted fields take their defaults."
    )
    decline = serializers.BooleanField(default=False, help_text="For a question with a `form`.")


class Finding(Note):
    finding = serializers.ChoiceField(Request.Finding.values, default=Request.Finding.UNCLEAR)


class TopUp(Decision):
    tokens = serializers.IntegerField(
        default=None, allow_null=True, min_value=0, max_value=MOST_TOKENS
    )
    cost = serializers.DecimalField(
        14,
        6,
        default=None,
        allow_null=True,
        min_value=0,
        max_value=MOST_COST,
        help_text="US dollars.",
    )


class RefusalData(TypedDict):
    status: int
    code: str
    detail: str


class DecidedData(TypedDict):
    id: str
    approval: ApprovalItem | None
    error: RefusalData | None


class DecisionsData(TypedDict):
    results: list[DecidedData]


class _Settle(ApiView):
    def reply(self, request: Request) -> Response:
        return Response(show_to(self.member, [request])[0])


class Decide(_Settle):
    scope = Scope.DECIDE

    @operation(
        "decide_approval",
        ApprovalItem,
        body=OneVote,
        errors={
            403: "not_an_approver",
            409: "already_settled already_voted stale_digest not_grantable",
            413: "note_too_large",
        },
    )
    def post(self, request: HttpRequest, id: str) -> Response:
        """Approve or reject a call.

        It casts the caller's vote. The call runs once it has all the votes that its rules need.
        """
        approval = access_request(self.member, id, Request.Kind.APPROVAL)
        body = self.parse(OneVote)
        decision, note = Vote.Decision(body["decision"]), body["note"] or ""
        wish = None if body["allow_again"] is None else Wish.parse(**body["allow_again"])
        return self.reply(cast_vote(self.member, approval, decision, body["digest"], note, wish))


class DecideMany(ApiView):
    scope = Scope.DECIDE

    @operation("decide_approvals", DecisionsData, body=ManyVotes, errors={413: "note_too_large"})
    def post(self, request: HttpRequest) -> Response:
        """Approve or reject several calls.

        Up to 100. Each is decided on its own.
        """
        body = self.parse(ManyVotes)
        chosen = [(each["id"], each["digest"]) for each in body["approvals"]]
        outcomes = cast_votes(
            self.member, chosen, Vote.Decision(body["decision"]), body["note"] or ""
        )
        results = [
            {"id": id, **self._show(outcome)}
            for (id, _), outcome in zip(chosen, outcomes, strict=True)
        ]
        return Response({"results": results})

    def subjects_of(self, answer: Any) -> list[str]:
        return [each["approval"]["session"] for each in answer["results"] if each["approval"]]

    def _show(self, outcome: Request | Problem) -> dict[str, Any]:
        if isinstance(outcome, Request):
            return {"approval": show_to(self.member, [outcome])[0], "error": None}
        error = {"status": outcome.status, "code": outcome.code, "detail": outcome.detail}
        return {"approval": None, "error": error}


class EditApproval(_Settle):
    scope = Scope.DECIDE

    @operation(
        "edit_approval",
        ApprovalItem,
        body=Edit,
        errors={
            400: "invalid_arguments unchanged",
            403: "not_an_approver other_file",
            409: "already_settled stale_digest not_editable "
            "edit_denied too_many_edits tool_removed",
            413: "arguments_too_large",
        },
    )
    def post(self, request: HttpRequest, id: str) -> Response:
        """Edit a call's arguments.

        The approval gets a new digest and loses its votes. The arguments must fit the tool's
        schema, name no other of the requester's files to write, and be denied by no rule. A call
        that was approved or sent before cannot be edited.
        """
        approval = access_request(self.member, id, Request.Kind.APPROVAL)
        return self.reply(edit_approval(self.member, approval, **self.parse(Edit)))


class AnswerQuestion(_Settle):
    scope = Scope.WRITE

    @operation(
        "answer_question",
        QuestionItem,
        body=Answer,
        errors={403: "not_yours", 409: "already_settled", 413: "message_too_large"},
    )
    def post(self, request: HttpRequest, id: str) -> Response:
        """Answer a question.

        Give one of `text`, `values` and `decline`.
        """
        question = access_request(self.member, id, Request.Kind.QUESTION)
        body = self.parse(Answer)
        match body["text"], body["values"], body["decline"]:
            case str(text), None, False:
                return self.reply(answer_question(self.member, question, text))
            case None, dict(values), False:
                return self.reply(fill_in_form(self.member, question, values))
            case None, None, True:
                return self.reply(decline_form(self.member, question))
        detail = "text: Give this, or for a question with a form either values or decline."
        raise Invalid("invalid_field", detail, field="text")


class Acknowledge(_Settle):
    scope = Scope.DECIDE

    @operation(
        "acknowledge_unknown",
        UnknownItem,
        body=Finding,
        errors={403: "not_yours", 409: "already_settled", 413: "note_too_large"},
    )
    def post(self, request: HttpRequest, id: str) -> Response:
        """Record what became of a call."""
        unknown = access_request(self.member, id, Request.Kind.UNKNOWN)
        body = self.parse(Finding)
        note, finding = body["note"] or "", Request.Finding(body["finding"])
        return self.reply(acknowledge_unknown(self.member, unknown, note, finding))


class DecideTopUp(_Settle):
    scope = Scope.DECIDE

    @operation(
        "decide_top_up",
        TopUpItem,
        body=TopUp,
        errors={403: "admins_only", 409: "already_settled", 413: "note_too_large"},
    )
    def post(self, request: HttpRequest, id: str) -> Response:
        """Raise a budget, or refuse to.

        For admins. Without amounts, it adds `budget.suggested`.
        """
        top_up = access_request(self.member, id, Request.Kind.TOP_UP)
        body = self.parse(TopUp)
        decision, amount = Vote.Decision(body["decision"]), Amount(body["tokens"], body["cost"])
        return self.reply(decide_top_up(self.member, top_up, decision, amount, body["note"] or ""))
