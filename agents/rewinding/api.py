from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session, access_turn, find
from agents.checkpoints.restoring import FileOutcome
from agents.commands.shapes import AcceptedData, show_submitted
from agents.rewinding.actions import Wishes, rewind
from agents.rewinding.previews import preview_rewind
from agents.rewinding.resending import resend
from agents.rewinding.shapes import RewindData, show_rewind
from signoff.accounts.scopes import Scope
from signoff.api.operations import operation
from signoff.api.views import ApiView

_REFUSALS = "turn_open already_rewound never_started stale"


class Choices(serializers.Serializer[Any]):
    files = serializers.BooleanField(
        default=False, help_text="Put back the files that the file tools changed."
    )
    overwrite = serializers.DictField(
        child=serializers.CharField(),
        default=dict,
        help_text="By path, the `state` of each conflict that may be overwritten. "
        "Other conflicts are left as they are.",
    )
    digest = serializers.CharField(
        default="", help_text="From a dry run. If the session has gone on since, nothing is done."
    )


class NewRewind(Choices):
    before_turn = serializers.CharField(help_text="The first turn to take back.")
    conversation = serializers.BooleanField(default=True, help_text="False for the files alone.")
    dry_run = serializers.BooleanField(default=False, help_text="Change nothing.")


class Resending(Choices):
    text = serializers.CharField(
        trim_whitespace=False,
        allow_blank=True,
        default=None,
        help_text="Left out, it is as it was.",
    )
    attachments = serializers.ListField(
        child=serializers.CharField(), default=None, help_text="Left out, they are as they were."
    )
    verbatim = serializers.BooleanField(default=False, help_text="Read no command in `text`.")


class Rewind(ApiView):
    scope = Scope.WRITE

    @operation(
        "rewind_session", RewindData, body=NewRewind, errors={403: "not_yours", 409: _REFUSALS}
    )
    def post(self, request: Request, id: str) -> Response:
        """Rewind a session.

        The turn and all after it are kept and marked, and no model is shown them again. Only the
        owner can rewind other people's turns. No turn may be open or queued.
        """
        session, body = access_session(self.member, id), self.parse(NewRewind)
        turn = find(session.turns.all(), body.pop("before_turn"), "turn")
        if body.pop("dry_run"):
            preview = preview_rewind(self.member, turn)
            return Response(
                show_rewind(preview, [FileOutcome(plan) for plan in preview.listed_files])
            )
        return Response(show_rewind(*rewind(self.member, turn, Wishes(**body))))


class Resend(ApiView):
    scope = Scope.WRITE

    @operation(
        "resend_turn",
        AcceptedData,
        status=202,
        body=Resending,
        errors={
            400: "invalid_command corrupt_file unsupported_image",
            403: "not_yours file_withheld",
            409: f"{_REFUSALS} unconfirmed not_resendable agent_removed no_shell",
            413: "message_too_large too_many_attachments image_too_large",
        },
    )
    def post(self, request: Request, id: str) -> Response:
        """Edit and resend, or regenerate.

        Rewinds to before the turn and sends its message again, with the same `output_schema`,
        `context` and `tools`. Only its actor may. If a dry run of that rewind lists later turns,
        tasks, files or effects, its `digest` is required.
        """
        turn, body = access_turn(self.member, id), self.parse(Resending)
        wishes = Wishes(files=body["files"], digest=body["digest"], overwrite=body["overwrite"])
        submitted = resend(
            self.member,
            turn,
            wishes,
            text=body["text"],
            attachment_ids=body["attachments"],
            verbatim=body["verbatim"],
        )
        return Response(show_submitted(submitted), status=202)
