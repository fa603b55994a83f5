from contextlib import nullcontext
from typing import Any
from uuid import UUID

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents import actions, shapes
from agents.access import access_session, access_task, agents_of, find
from agents.commands.shapes import AcceptedData, show_submitted
from agents.commands.submitting import submit
from agents.deleting.actions import delete_own_session
from agents.events.snapshots import SnapshotData, take_snapshot
from agents.events.stored import show_added_messages
from agents.exporting.as_json import SessionExportData
from agents.exporting.download import Export
from agents.extras.api import DeclaredTool
from agents.extras.declarations import Declaration
from agents.extras.provenance import Provenance
from agents.kernel.gate import gate
from agents.listing.actions import place_session
from agents.listing.lists import Listed, as_listed, listed_for
from agents.listing.searching import find_sessions, parse_words
from agents.listing.shapes import ListedSessionData, show_listed
from agents.model_choice import offered_models
from agents.models import Call, EventType, Frame, Message, Session, Summary, Task
from agents.planning.actions import set_planning
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Flag, Id, Paging, Query, Slicing, Username, choice, text
from signoff.api.views import ApiView, each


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


class NewMessage(serializers.Serializer[Any]):
    text = serializers.CharField(
        trim_whitespace=False,
        allow_blank=True,
        default="",
        help_text="With attachments it may be left out.",
    )
    attachments = serializers.ListField(
        child=serializers.CharField(),
        default=None,
        allow_null=True,
        help_text="Ids from `POST /attachments`.",
    )
    mode = serializers.ChoiceField(
        ["steer", "queue"],
        default="steer",
        help_text="`steer` joins the open turn if there is one. `queue` waits for a turn of its "
        "own.",
    )
    output_schema = serializers.DictField(
        default=None, allow_null=True, help_text="A JSON Schema for the turn's `structured_output`."
    )
    context = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        help_text="For this turn's prompts only. It enters no history.",
    )  # type: ignore[assignment]
    tools = serializers.ListField(
        child=DeclaredTool(),
        default=None,
        allow_null=True,
        help_text="Tools that you run yourself, for this turn. With these or with `context`, the "
        "message gets a turn of its own.",
    )
    verbatim = serializers.BooleanField(
        default=False,
        help_text="Send the text as it is: no `/command`, `/skill`, `!line` or `@path`. Set it for "
        "any text that the token's owner did not write.",
    )

    def validate(self, body: dict[str, Any]) -> dict[str, Any]:
        if "text" not in self.initial_data and not body["attachments"]:
            raise serializers.ValidationError({"text": "This field is required."})
        return body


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


class OfTurn(Paging):
    turn = Id(required=False)
    lookups = {"turn": "turn_id"}


class OfFrame(OfTurn):
    frame = Id(required=False)
    lookups = {**OfTurn.lookups, "frame": "frame_id"}


class FrameFilters(Paging):
    status = choice(Frame.Status.values)
    lookups = {"status": "status"}


class CallFilters(OfFrame):
    status = choice(Call.Status.values)
    tool = text("A tool's name.")
    lookups = {**OfFrame.lookups, "status": "status", "tool": "tool"}


class TaskFilters(OfTurn):
    status = choice(Task.Status.values)
    lookups = {**OfTurn.lookups, "status": "status"}


class ProfileData(TypedDict):
    name: str
    description: str


class EmptyData(TypedDict):
    pass


class Agents(ApiView):
    @operation("list_agents", Page[shapes.AgentData])
    def get(self, request: Request) -> Response:
        """List agents."""
        return self.page(agents_of(self.member), each(shapes.show_agent))


class Models(ApiView):
    @operation("list_models", Page[shapes.ModelData])
    def get(self, request: Request) -> Response:
        """List models.

        Those that a session can be switched to.
        """
        return self.page(offered_models(self.member.team_id), each(shapes.show_model))


class Profiles(ApiView):
    @operation("list_profiles", Page[ProfileData], query=Slicing)
    def get(self, request: Request) -> Response:
        """List profiles.

        The sets of rules that a session can be put under.
        """
        profiles = list(gate().profiles(self.member.team_id).items())
        return Response(self.slice(profiles, lambda p: ProfileData(name=p[0], description=p[1])))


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


class Messages(ApiView):
    scope = Scope.WRITE
    repeatable = True

    @operation("list_messages", Page[shapes.MessageData], query=OfFrame)
    def get(self, request: Request, id: str) -> Response:
        """List messages."""
        # In the order in which they entered a history, which is not that of their ids.
        added = access_session(self.member, id).events.filter(type=EventType.MESSAGE_ADDED)
        return self.page(added, show_added_messages, key="seq")

    @operation(
        "send_message",
        AcceptedData,
        status=202,
        body=NewMessage,
        errors={
            400: "invalid_schema corrupt_file unsupported_image invalid_command unknown_model",
            403: "not_yours not_owner file_withheld",
            409: "agent_removed model_locked no_shell origin_changed erasure_under_way "
            "goal_exists not_paused goal_budget_spent goal_cannot_run",
            413: "fork_too_large message_too_large too_many_attachments image_too_large "
            "context_too_large too_many_tools tools_too_large objective_too_large",
            429: "too_many_queued_messages",
        },
    )
    def post(self, request: Request, id: str) -> Response:
        """Send a message.

        It is stored before it is acknowledged. Wait for the answer with `GET /turns/{id}?wait=60`,
        or follow the session's events.

        Unless it is `verbatim`, the text is read as in the composer: it may be one of `/commands`
        or a `!line` for the shell, and `@path` attaches a file.
        """
        session = access_session(self.member, id)
        body = self.parse(NewMessage)
        submitted = submit(
            self.member,
            session,
            body["text"],
            attachment_ids=body["attachments"] or (),
            steer=body["mode"] == "steer",
            output_schema=body["output_schema"],
            context=body["context"] or "",
            tools=[Declaration(**tool) for tool in body["tools"] or ()],
            key=self.attempt_id,
            verbatim=body["verbatim"],
        )
        return Response(show_submitted(submitted), status=202)


class OneMessage(ApiView):
    scope = Scope.WRITE

    @operation("get_message", shapes.MessageData)
    def get(self, request: Request, id: str, message_id: str) -> Response:
        """Get a message.

        Until the agent has read it, it is in the mailbox instead.
        """
        messages = Message.objects.filter(frame__session=access_session(self.member, id))
        return Response(shapes.show_message(find(messages, message_id, "message")))

    @operation("withdraw_message", errors={403: "not_yours", 409: "already_read"})
    def delete(self, request: Request, id: str, message_id: str) -> Response:
        """Withdraw a message.

        Only until the agent has read it.
        """
        actions.withdraw_message(self.member, access_session(self.member, id), message_id)
        return Response(status=204)


class Mailbox(ApiView):
    @operation("list_mail", Page[shapes.MailData], query=OfTurn)
    def get(self, request: Request, id: str) -> Response:
        """List the mailbox.

        Messages and results of tasks that the agent has yet to read.
        """
        mailbox = access_session(self.member, id).mailbox.select_related("actor")
        return self.page(mailbox, each(shapes.show_mail))


class Frames(ApiView):
    @operation("list_frames", Page[shapes.FrameData], query=FrameFilters)
    def get(self, request: Request, id: str) -> Response:
        """List frames.

        A frame is one agent's history: the root, and one for each sub-agent.
        """
        return self.page(access_session(self.member, id).frames.all(), each(shapes.show_frame))


class Calls(ApiView):
    @operation("list_calls", Page[shapes.CallData], query=CallFilters)
    def get(self, request: Request, id: str) -> Response:
        """List tool calls."""
        calls = Call.objects.filter(frame__session=access_session(self.member, id))
        return self.page(calls, each(shapes.show_call))


class Tasks(ApiView):
    @operation("list_tasks", Page[shapes.TaskData], query=TaskFilters)
    def get(self, request: Request, id: str) -> Response:
        """List background tasks."""
        return self.page(access_session(self.member, id).tasks.all(), each(shapes.show_task))


class OneTask(ApiView):
    @operation("get_task", shapes.TaskData)
    def get(self, request: Request, id: str) -> Response:
        """Get a background task."""
        return Response(shapes.show_task(access_task(self.member, id)))


class CancelTask(ApiView):
    scope = Scope.WRITE

    @operation("cancel_task", shapes.TaskData, status=202, errors={403: "not_yours"})
    def post(self, request: Request, id: str) -> Response:
        """Cancel a background task."""
        actions.cancel_task(self.member, access_task(self.member, id))
        return Response(shapes.show_task(access_task(self.member, id)), status=202)

    def subjects_of(self, answer: Any) -> list[UUID]:
        return list(Task.objects.filter(id=answer["id"]).values_list("session", flat=True))


class Summaries(ApiView):
    @operation("list_summaries", Page[shapes.SummaryData])
    def get(self, request: Request, id: str) -> Response:
        """List summaries.

        What compaction has put in the place of older history.
        """
        session = access_session(self.member, id)
        summaries = Summary.objects.filter(frame__session=session, applied_at__isnull=False)
        return self.page(summaries, each(shapes.show_summary))


class ModelCalls(ApiView):
    @operation("list_model_calls", Page[shapes.ModelCallData], query=OfFrame)
    def get(self, request: Request, id: str) -> Response:
        """List model calls."""
        calls = access_session(self.member, id).model_calls.all()
        return self.page(calls, each(shapes.show_model_call))


class Compact(ApiView):
    scope = Scope.WRITE

    @operation("compact_session", EmptyData, status=202, errors={403: "not_yours"})
    def post(self, request: Request, id: str) -> Response:
        """Compact a session.

        Has its history summarised. `compaction.ended` says how that went.
        """
        actions.request_compaction(self.member, access_session(self.member, id))
        return Response({}, status=202)
