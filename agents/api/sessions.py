"""A session as a whole."""

from contextlib import nullcontext
from typing import Any

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents import actions
from agents.access import access_session
from agents.deleting.actions import delete_own_session
from agents.events.snapshots import SnapshotData, take_snapshot
from agents.exporting.as_json import SessionExportData
from agents.exporting.downloads import Export
from agents.extras.provenance import Provenance
from agents.listing.actions import place_session
from agents.listing.lists import Listed, as_listed, listed_for
from agents.listing.searching import find_sessions, parse_words
from agents.listing.shapes import ListedSessionData, show_listed
from agents.models import Session
from agents.planning.actions import set_planning
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Flag, Paging, Query, Username, text
from signoff.api.views import ApiView


class NewSession(serializers.Serializer[Any]):
    agent = serializers.CharField(help_text="Its name.")
    title = serializers.CharField(default="", allow_blank=True, allow_null=True)
    unattended = serializers.BooleanField(
        default=False, help_text="Whether nobody will be watching it."
    )
    profile = serializers.CharField(
        default="", allow_blank=True, allow_null=True, help_text="One of `/profiles`."
    )
    planning = serializers.BooleanField(default=False, help_text="Whether it starts in plan mode.")
    model = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        help_text="One of `/models`, in place of the agent's own.",
    )
    label = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        help_text="Up to 80 characters, which approvers see beside its source.",
    )  # type: ignore[assignment]
    formatting = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        help_text="Instructions on how to write answers for your channel.",
    )


class SessionChanges(serializers.Serializer[Any]):
    profile = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="Null for none."
    )
    planning = serializers.BooleanField(
        required=False,
        help_text="Plan mode. Only the owner turns it off, and needs the `decide` scope for that.",
    )
    model = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="Null for the agent's own."
    )
    title = serializers.CharField(required=False)
    pinned = serializers.BooleanField(required=False)
    archived = serializers.BooleanField(required=False)


class SessionFilters(Paging):
    q = text("Words that a session must all hold.")
    pinned = Flag(required=False)
    archived = Flag(required=False)
    agent = text("An agent's name.")
    owner = Username(required=False)
    lookups = {"agent": "agent__name", "owner": "owner__username"}


class ExportOptions(Query):
    format = serializers.ChoiceField(["json", "markdown"], default="json")


class SnapshotOptions(Query):
    turns = serializers.IntegerField(default=20, min_value=1, max_value=200)


class EmptyData(TypedDict):
    pass


class Sessions(ApiView):
    scope = Scope.WRITE

    @operation("list_sessions", Page[ListedSessionData], query=SessionFilters)
    def get(self, request: Request) -> Response:
        """List or search sessions.

        Those that the caller can read, newest first. A search goes by the latest message, and one
        of its pages may be empty and still have a `next`.
        """
        member, query = self.member, self.query
        sessions = listed_for(member, pinned=query.get("pinned"), archived=query.get("archived"))
        if not (words := parse_words(query.get("q", ""))):
            return self.page(
                sessions, lambda rows: show_listed(as_listed(member, rows)), newest_first=True
            )
        sessions = self.filtered(sessions)
        found = find_sessions(member, sessions, words, self.page_size, query.get("cursor", ""))
        following = found.cursor and self.link(cursor=found.cursor)
        return Response({"results": show_listed(found.listed), "next": following})

    @operation(
        "start_session",
        ListedSessionData,
        status=201,
        body=NewSession,
        errors={
            400: "unknown_agent unknown_profile unknown_model reserved_label",
            409: "model_locked",
            413: "formatting_too_large",
        },
    )
    def post(self, request: Request) -> Response:
        """Start a session."""
        body = self.parse(NewSession)
        session = actions.start_session(
            self.member,
            body["agent"],
            title=body["title"] or "",
            unattended=body["unattended"],
            profile=body["profile"] or "",
            planning=body["planning"],
            model=body["model"] or "",
            provenance=Provenance(
                Session.Source.API, body["label"] or "", body["formatting"] or ""
            ),
        )
        return Response(show_listed([Listed(session)])[0], status=201)


class OneSession(ApiView):
    scope = Scope.WRITE

    @operation("get_session", ListedSessionData)
    def get(self, request: Request, id: str) -> Response:
        """Get a session."""
        return Response(show_listed(as_listed(self.member, [access_session(self.member, id)]))[0])

    @operation(
        "change_session",
        ListedSessionData,
        body=SessionChanges,
        errors={
            400: "unknown_profile unknown_model",
            403: "not_owner not_yours",
            409: "model_locked too_many_pinned short_lived",
        },
    )
    def patch(self, request: Request, id: str) -> Response:
        """Change a session.

        It makes all of the changes or none.
        """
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
            if "planning" in body:
                set_planning(self.member, session, body["planning"])
        return self.get(request, id)

    @operation("delete_session", errors={403: "not_owner", 409: "session_busy"})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a session.

        Its work is stopped first.
        """
        delete_own_session(self.member, access_session(self.member, id))
        return Response(status=204)


class SessionExport(ApiView):
    @operation("export_session", SessionExportData, media=["text/markdown"], query=ExportOptions)
    def get(self, request: Request, id: str) -> Export:
        """Export a session.

        All of it, as a file.
        """
        return Export(access_session(self.member, id), self.query["format"])


class Snapshot(ApiView):
    @operation("get_snapshot", SnapshotData, query=SnapshotOptions)
    def get(self, request: Request, id: str) -> Response:
        """Take a snapshot.

        The latest `turns` turns and all that belongs to them, at one `seq`. Older turns with work
        under way are in it too.
        """
        session = access_session(self.member, id)
        return Response(take_snapshot(session.id, self.query["turns"]))


class Compact(ApiView):
    scope = Scope.WRITE

    @operation("compact_session", EmptyData, status=202, errors={403: "not_yours"})
    def post(self, request: Request, id: str) -> Response:
        """Compact a session.

        Has its history summarised. `compaction.ended` says how that went.
        """
        actions.request_compaction(self.member, access_session(self.member, id))
        return Response({}, status=202)
