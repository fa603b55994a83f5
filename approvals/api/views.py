from typing import Any

from rest_framework import serializers
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response

from approvals import actions
from approvals.access import access_request, requests_of
from approvals.models import Request, Vote
from approvals.shapes import in_full, show_request
from signoff.api.views import ApiView, each
from signoff.errors import Invalid
from signoff.ids import parse_id


class Note(serializers.Serializer[Any]):
    note = serializers.CharField(
        default="", allow_blank=True, allow_null=True, trim_whitespace=False
    )


class Decision(Note):
    decision = serializers.ChoiceField(Vote.Decision.values)
    digest = serializers.CharField()


class Answer(serializers.Serializer[Any]):
    text = serializers.CharField(trim_whitespace=False, allow_blank=True)


class Requests(ApiView):
    kind = Request.Kind.APPROVAL

    def get(self, request: HttpRequest) -> Response:
        requests = requests_of(self.member).filter(kind=self.kind)
        if status := request.query_params.get("status"):
            if status not in Request.Status:
                detail = f"status: Use one of {', '.join(Request.Status.values)}."
                raise Invalid("invalid_parameter", detail, field="status")
            requests = requests.filter(status=status)
        if session := request.query_params.get("session"):
            requests = requests.filter(session=parse_id(session, "session"))
        return self.page(in_full(requests), each(show_request))


class OneRequest(ApiView):
    kind = Request.Kind.APPROVAL

    def get(self, request: HttpRequest, id: str) -> Response:
        return Response(show_request(access_request(self.member, id, self.kind)))


class Decide(ApiView):
    def post(self, request: HttpRequest, id: str) -> Response:
        approval = access_request(self.member, id, Request.Kind.APPROVAL)
        body = self.parse(Decision)
        decision, note = Vote.Decision(body["decision"]), body["note"] or ""
        approval = actions.cast_vote(self.member, approval, decision, body["digest"], note)
        return Response(show_request(approval))


class AnswerQuestion(ApiView):
    def post(self, request: HttpRequest, id: str) -> Response:
        question = access_request(self.member, id, Request.Kind.QUESTION)
        question = actions.answer_question(self.member, question, self.parse(Answer)["text"])
        return Response(show_request(question))


class Acknowledge(ApiView):
    def post(self, request: HttpRequest, id: str) -> Response:
        unknown = access_request(self.member, id, Request.Kind.UNKNOWN)
        unknown = actions.acknowledge_unknown(self.member, unknown, self.parse(Note)["note"] or "")
        return Response(show_request(unknown))
