"""Sending, reading and withdrawing messages."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions, shapes
from agents.access import access_session, find
from agents.api.filters import OfFrame, OfTurn
from agents.commands.shapes import AcceptedData, show_submitted
from agents.commands.submitting import submit
from agents.events.stored import show_added_messages
from agents.extras.api import DeclaredTool
from agents.extras.declarations import Declaration
from agents.models import EventType, Message
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.views import ApiView, each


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
