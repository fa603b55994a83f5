from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.access import access_session, access_turn, find
from agents.checkpoints.planning import Verdict
from agents.checkpoints.restoring import FileOutcome
from agents.commands.shapes import AcceptedData, show_submitted
from agents.models import Call
from agents.rewinding.actions import Wishes, rewind
from agents.rewinding.previews import Preview, preview_rewind
from agents.rewinding.resending import resend
from signoff.accounts.scopes import Scope
from signoff.api.hints import among
from signoff.api.operations import operation
from signoff.api.views import ApiView

_REFUSALS = "turn_open already_rewound never_started stale"


class RewoundFileData(TypedDict):
    path: str
    verdict: Annotated[str, among([verdict.value for verdict in Verdict])]
    """A `conflict` was changed by someone else, and needs consent."""
    reason: str | None
    state: str | None
    """For a conflict, the value for `overwrite`."""
    done: bool
    saved_as: str | None
    """Where the version is that was overwritten."""


class RewindEffectData(TypedDict):
    call: str
    turn: str
    agent_path: list[str]
    tool: str
    arguments: dict[str, Any]
    status: Annotated[str, among(Call.Status)]
    receipt: str | None
    """The path of its receipt in the API. Null for a `delegate` that a fork copied."""


class RewindData(TypedDict):
    turns: list[str]
    """`before_turn` and those after it."""
    tasks: list[str]
    """Their running tasks, which a rewind of the conversation stops."""
    files: list[RewoundFileData]
    """What the file tools have changed since. They are listed even without `files`. A dry run
    lists at most 100, and leaves conflicts out last."""
    file_count: int
    effects: list[RewindEffectData]
    """The last 100 other calls that ran, or may have, and can change things."""
    effect_count: int
    digest: str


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
            return Response(_show(preview, [FileOutcome(plan) for plan in preview.listed_files]))
        return Response(_show(*rewind(self.member, turn, Wishes(**body))))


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


def _show(preview: Preview, outcomes: Sequence[FileOutcome]) -> RewindData:
    return RewindData(
        turns=[str(id) for id in preview.turn_ids],
        tasks=[str(task.id) for task in preview.tasks],
        files=[_show_file(outcome) for outcome in outcomes],
        file_count=len(preview.files),
        effects=[_show_effect(*effect) for effect in preview.effects],
        effect_count=len(preview.effect_ids),
        digest=preview.digest,
    )


def _show_file(outcome: FileOutcome) -> RewoundFileData:
    plan = outcome.plan
    return RewoundFileData(
        path=plan.path,
        verdict=plan.verdict.value,
        reason=plan.reason or None,
        state=plan.state or None if plan.verdict == Verdict.CONFLICT else None,
        done=outcome.done,
        saved_as=outcome.saved_as or None,
    )


def _show_effect(call: Call, receipt: UUID | None) -> RewindEffectData:
    return RewindEffectData(
        call=str(call.id),
        turn=str(call.turn_id),
        agent_path=call.frame.agent_path,
        tool=call.tool,
        arguments=call.arguments,
        status=call.status,
        receipt=f"/api/v1/calls/{receipt}/receipt" if receipt else None,
    )
