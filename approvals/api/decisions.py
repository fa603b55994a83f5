"""Settling what is in the inbox."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response

from approvals import actions
from approvals.access import access_request
from approvals.api.requests import show_to
from approvals.budgets.top_ups import MOST_COST, MOST_TOKENS, Amount
from approvals.bulk import cast_votes
from approvals.grants import FOR_THE_SESSION, Wish
from approvals.models import Request, Vote
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView
from signoff.errors import Invalid, Problem


class Note(serializers.Serializer[Any]):
    note = serializers.CharField(
        default="", allow_blank=True, allow_null=True, trim_whitespace=False
    )


class Decision(Note):
    decision = serializers.ChoiceField(Vote.Decision.values)


class AllowAgain(serializers.Serializer[Any]):
    reach = serializers.CharField(default="arguments")
    lasting = serializers.CharField(default=FOR_THE_SESSION)


class OneVote(Decision):
    digest = serializers.CharField()
    allow_again = AllowAgain(default=None, allow_null=True)


class Chosen(serializers.Serializer[Any]):
    id = serializers.CharField()
    digest = serializers.CharField()


class ManyVotes(Decision):
    approvals = Chosen(many=True)


class Edit(serializers.Serializer[Any]):
    arguments = serializers.DictField()
    digest = serializers.CharField()


class Answer(serializers.Serializer[Any]):
    text = serializers.CharField(trim_whitespace=False, allow_blank=True, default=None)
    values = serializers.DictField(default=None)
    decline = serializers.BooleanField(default=False)


class Finding(Note):
    finding = serializers.ChoiceField(Request.Finding.values, default=Request.Finding.UNCLEAR)


class TopUp(Decision):
    tokens = serializers.IntegerField(
        default=None, allow_null=True, min_value=0, max_value=MOST_TOKENS
    )
    cost = serializers.DecimalField(
        14, 6, default=None, allow_null=True, min_value=0, max_value=MOST_COST
    )


class _Settle(ApiView):
    def reply(self, request: Request) -> Response:
        return Response(show_to(self.member, [request])[0])


class Decide(_Settle):
    scope = Scope.DECIDE

    def post(self, request: HttpRequest, id: str) -> Response:
        approval = access_request(self.member, id, Request.Kind.APPROVAL)
        body = self.parse(OneVote)
        decision, note = Vote.Decision(body["decision"]), body["note"] or ""
        wish = None if body["allow_again"] is None else Wish.parse(**body["allow_again"])
        return self.reply(
            actions.cast_vote(self.member, approval, decision, body["digest"], note, wish)
        )


class DecideMany(ApiView):
    scope = Scope.DECIDE

    def post(self, request: HttpRequest) -> Response:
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

    def _show(self, outcome: Request | Problem) -> dict[str, Any]:
        if isinstance(outcome, Request):
            return {"approval": show_to(self.member, [outcome])[0], "error": None}
        error = {"status": outcome.status, "code": outcome.code, "detail": outcome.detail}
        return {"approval": None, "error": error}


class EditApproval(_Settle):
    scope = Scope.DECIDE

    def post(self, request: HttpRequest, id: str) -> Response:
        approval = access_request(self.member, id, Request.Kind.APPROVAL)
        return self.reply(actions.edit_approval(self.member, approval, **self.parse(Edit)))


class AnswerQuestion(_Settle):
    scope = Scope.WRITE

    def post(self, request: HttpRequest, id: str) -> Response:
        question = access_request(self.member, id, Request.Kind.QUESTION)
        body = self.parse(Answer)
        match body["text"], body["values"], body["decline"]:
            case str(text), None, False:
                return self.reply(actions.answer_question(self.member, question, text))
            case None, dict(values), False:
                return self.reply(actions.fill_in_form(self.member, question, values))
            case None, None, True:
                return self.reply(actions.decline_form(self.member, question))
        detail = "text: Give this, or for a question with a form either values or decline."
        raise Invalid("invalid_field", detail, field="text")


class Acknowledge(_Settle):
    scope = Scope.DECIDE

    def post(self, request: HttpRequest, id: str) -> Response:
        unknown = access_request(self.member, id, Request.Kind.UNKNOWN)
        body = self.parse(Finding)
        note, finding = body["note"] or "", Request.Finding(body["finding"])
        return self.reply(actions.acknowledge_unknown(self.member, unknown, note, finding))


class DecideTopUp(_Settle):
    scope = Scope.DECIDE

    def post(self, request: HttpRequest, id: str) -> Response:
        top_up = access_request(self.member, id, Request.Kind.TOP_UP)
        body = self.parse(TopUp)
        decision, amount = Vote.Decision(body["decision"]), Amount(body["tokens"], body["cost"])
        return self.reply(
            actions.decide_top_up(self.member, top_up, decision, amount, body["note"] or "")
        )
