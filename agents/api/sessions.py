from contextlib import nullcontext
from typing import Any

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions, shapes
from agents.access import access_session, access_task, agents_of
from agents.deleting import delete_own_session
from agents.events import show_events
from agents.exporting.download import Export
from agents.extras.api import DeclaredTool
from agents.extras.declarations import Declaration
from agents.extras.provenance import Provenance
from agents.kernel.gate import gate
from agents.listing.actions import place_session
from agents.listing.lists import Listed, as_listed, listed_for
from agents.listing.searching import find_sessions, parse_words
from agents.listing.shapes import show_listed
from agents.model_choice import offered_models
from agents.models import Call, EventType, Session, Summary
from agents.snapshots import take_snapshot
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView, each
from signoff.ids import parse_id


class NewSession(serializers.Serializer[Any]):
    agent = serializers.CharField()
    title = serializers.CharField(default="", allow_blank=True, allow_null=True)
    unattended = serializers.BooleanField(default=False)
    profile = serializers.CharField(default="", allow_blank=True, allow_null=True)
    model = serializers.CharField(default="", allow_blank=True, allow_null=True)
    label = serializers.CharField(default="", allow_blank=True, allow_null=True)  # type: ignore[assignment]
    formatting = serializers.CharField(default="", allow_blank=True, allow_null=True)


class SessionChanges(serializers.Serializer[Any]):
    profile = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    model = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    title = serializers.CharField(required=False)
    pinned = serializers.BooleanField(required=False)
    archived = serializers.BooleanField(required=False)


class NewMessage(serializers.Serializer[Any]):
    text = serializers.CharField(trim_whitespace=False, allow_blank=True, default="")
    attachments = serializers.ListField(
        child=serializers.CharField(), default=None, allow_null=True
    )
    mode = serializers.ChoiceField(["steer", "queue"], default="steer")
    output_schema = serializers.DictField(default=None, allow_null=True)
    context = serializers.CharField(default="", allow_blank=True, allow_null=True)  # type: ignore[assignment]
    tools = serializers.ListField(child=DeclaredTool(), default=None, allow_null=True)

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        if "text" not in self.initial_data and not body["attachments"]:
            raise serializers.ValidationError({"text": "This field is required."})
        return body


class Agents(ApiView):
    def get(self, request: Request) -> Response:
        return self.page(agents_of(self.member), each(shapes.show_agent))


class Models(ApiView):
    def get(self, request: Request) -> Response:
        return self.page(offered_models(self.member.team_id), each(shapes.show_model))


class Profiles(ApiView):
    def get(self, request: Request) -> Response:
        profiles = gate().profiles(self.member.team_id).items()
        results = [{"name": name, "description": text} for name, text in profiles]
        return Response({"results": results, "next": None})


class Sessions(ApiView):
    scope = Scope.WRITE

    def get(self, request: Request) -> Response:
        member, query = self.member, request.query_params
        flags = {name: self.query_flag(name) for name in ("pinned", "archived")}
        sessions = listed_for(member, **flags)
        if not (words := parse_words(query.get("q", ""))):
            return self.page(
                sessions, lambda rows: show_listed(as_listed(member, rows)), newest_first=True
            )
        found = find_sessions(member, sessions, words, self.page_size, query.get("cursor", ""))
        following = found.cursor and self.link(cursor=found.cursor)
        return Response({"results": show_listed(found.listed), "next": following})

    def post(self, request: Request) -> Response:
        body = self.parse(NewSession)
        session = actions.start_session(
            self.member,
            body["agent"],
            title=body["title"] or "",
            unattended=body["unattended"],
            profile=body["profile"] or "",
            model=body["model"] or "",
            provenance=Provenance(
                Session.Source.API, body["label"] or "", body["formatting"] or ""
            ),
        )
        return Response(show_listed([Listed(session)])[0], status=201)


class OneSession(ApiView):
    scope = Scope.WRITE

    def get(self, request: Request, id: str) -> Response:
        return Response(show_listed(as_listed(self.member, [access_session(self.member, id)]))[0])

    def patch(self, request: Request, id: str) -> Response:
        session, body = access_session(self.member, id), self.parse(SessionChanges)
        with transaction.atomic() if len(body) > 1 else nullcontext():  # All of it, or none.
            if placing := {name: body[name] for name in ("pinned", "archived") if name in body}:
                place_session(self.member, session, **placing)
            if "title" in body:
                actions.rename_session(self.member, session, body["title"])
            if "model" in body:
                actions.switch_model(self.member, session, body["model"] or "")
            if "profile" in body:
                actions.set_profile(self.member, session, body["profile"] or "")
        return self.get(request, id)

    def delete(self, request: Request, id: str) -> Response:
        delete_own_session(self.member, access_session(self.member, id))
        return Response(status=204)


class SessionExport(ApiView):
    def get(self, request: Request, id: str) -> Export:
        return Export(access_session(self.member, id), request.query_params.get("format") or "json")


class Snapshot(ApiView):
    def get(self, request: Request, id: str) -> Response:
        session = access_session(self.member, id)
        turns = self.query_number("turns", default=20, least=1, most=200)
        return Response(take_snapshot(session.id, turns))


class Messages(ApiView):
    scope = Scope.WRITE
    repeatable = True

    def get(self, request: Request, id: str) -> Response:
        # In the order in which they entered a history, which is not that of their ids.
        added = access_session(self.member, id).events.filter(type=EventType.MESSAGE_ADDED)
        if frame := request.query_params.get("frame"):
            added = added.filter(frame_id=parse_id(frame, "frame"))
        return self.page(added, lambda rows: [e["data"] for e in show_events(rows)], key="seq")

    def post(self, request: Request, id: str) -> Response:
        session = access_session(self.member, id)
        body = self.parse(NewMessage)
        accepted = actions.post_message(
            self.member,
            session,
            body["text"],
            attachment_ids=body["attachments"] or (),
            steer=body["mode"] == "steer",
            output_schema=body["output_schema"],
            context=body["context"] or "",
            tools=[Declaration(**tool) for tool in body["tools"] or ()],
            key=self.attempt_id,
        )
        return Response({"id": accepted.message_id, "turn": accepted.turn_id}, status=202)


class OneMessage(ApiView):
    scope = Scope.WRITE

    def delete(self, request: Request, id: str, message_id: str) -> Response:
        actions.withdraw_message(self.member, access_session(self.member, id), message_id)
        return Response(status=204)


class Mailbox(ApiView):
    def get(self, request: Request, id: str) -> Response:
        mailbox = access_session(self.member, id).mailbox.select_related("actor")
        return self.page(mailbox, each(shapes.show_mail))


class Frames(ApiView):
    def get(self, request: Request, id: str) -> Response:
        return self.page(access_session(self.member, id).frames.all(), each(shapes.show_frame))


class Calls(ApiView):
    def get(self, request: Request, id: str) -> Response:
        calls = Call.objects.filter(frame__session=access_session(self.member, id))
        return self.page(calls, each(shapes.show_call))


class Tasks(ApiView):
    def get(self, request: Request, id: str) -> Response:
        return self.page(access_session(self.member, id).tasks.all(), each(shapes.show_task))


class OneTask(ApiView):
    def get(self, request: Request, id: str) -> Response:
        return Response(shapes.show_task(access_task(self.member, id)))


class CancelTask(ApiView):
    scope = Scope.WRITE

    def post(self, request: Request, id: str) -> Response:
        actions.cancel_task(self.member, access_task(self.member, id))
        return Response(shapes.show_task(access_task(self.member, id)), status=202)


class Summaries(ApiView):
    def get(self, request: Request, id: str) -> Response:
        session = access_session(self.member, id)
        summaries = Summary.objects.filter(frame__session=session, applied_at__isnull=False)
        return self.page(summaries, each(shapes.show_summary))


class ModelCalls(ApiView):
    def get(self, request: Request, id: str) -> Response:
        calls = access_session(self.member, id).model_calls.all()
        return self.page(calls, each(shapes.show_model_call))


class Compact(ApiView):
    scope = Scope.WRITE

    def post(self, request: Request, id: str) -> Response:
        actions.request_compaction(self.member, access_session(self.member, id))
        return Response({}, status=202)
