"""An approver's change to a waiting call's arguments."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db.models import Case as Either
from django.db.models import Exists, OuterRef, Q, QuerySet, Value, When, prefetch_related_objects

from agents import sql
from agents.kernel.change import Change
from agents.kernel.dispatch import case_of
from agents.kernel.gate import Case
from agents.kernel.handover import caller_tools
from agents.kernel.setup import load_setup
from agents.models import Event, EventType, Frame, Turn
from agents.planning.tools import plan_tools, put_forward
from agents.tools.base import ToolError
from approvals.actions.locking import locked
from approvals.actions.votes import require_approver
from approvals.gate.asking import bind, take_preview
from approvals.gate.explaining import summarise
from approvals.gate.judging import ruling_on
from approvals.gate.noting import note_ruling
from approvals.inbox.lifecycle import report
from approvals.models import Effect, Request
from approvals.policy.ruling import Basis, Ruling
from signoff.accounts.models import Member, User
from signoff.errors import Conflict, Forbidden, Invalid, TooLarge
from signoff.formats.digests import canonical_json

MAX_EDITS = 20


def edit_approval(
    member: Member, approval: Request, arguments: dict[str, Any], digest: str
) -> Request:
    """Replace the call's arguments. It is no vote, and it voids those that were cast."""
    with locked(member, approval, "edit_approval") as (change, member, approval):
        require_approver(change, member, approval, digest)
        _edit_call(change, approval, arguments, member.user)
    return approval


def _edit_call(change: Change, approval: Request, arguments: dict[str, Any], editor: User) -> None:
    _require_untouched(approval)
    call, case = approval.subject, _case(change, approval)
    _check(case, arguments)
    if editor.id != approval.requester_id:
        _require_same_files(case, arguments)
    change.update(
        call,
        arguments=arguments,
        asked_arguments=call.original_arguments,
        edited_by=[*call.edited_by, editor.username],
    )
    ruling = ruling_on(change, case)
    if ruling.effect == Effect.DENY:
        why = summarise(ruling.effect, ruling.basis, ruling.names, change.session.profile)
        raise Conflict("edit_denied", f"The edit was not saved. {why}", field="arguments")
    if ruling.effect == Effect.ALLOW:
        ruling = Ruling(Effect.ASK, Basis.EDIT, findings=ruling.findings)
    try:
        change.update(approval, preview=take_preview(change, case))
    except ToolError as error:
        raise Invalid("invalid_arguments", f"arguments: {error}", field="arguments") from None
    if approval.is_plan:
        put_forward(change, call)
    bind(change, approval, case, ruling, list(approval.requirements.all()))
    note_ruling(change, call, ruling, {"approval": str(approval.id)})
    approval.refresh_from_db(fields=["requirements"])  # Only forgets those that were read.
    prefetch_related_objects([approval], "requirements")
    report(change, EventType.APPROVAL_EDITED, approval)
    change.wake(approval.runner_id)  # Its deadlines may be nearer.


def with_past(requests: QuerySet[Request]) -> QuerySet[Request]:
    """Give each a ``past``: what, if anything, ties a waiting call to its present arguments.

    An earlier approval, or an attempt under the same idempotency key, was of these arguments.
    """
    call = OuterRef("call")
    others = Request.objects.filter(call=call).exclude(id=OuterRef("id"))
    starts = Event.objects.filter(
        session=OuterRef("session"), subject_id=call, type=EventType.CALL_STARTED
    )
    past = Either(
        When(~Q(kind=Request.Kind.APPROVAL, status=Request.Status.PENDING), then=Value("")),
        When(Exists(others), then=Value("approved once")),
        When(Exists(starts), then=Value("sent once")),
        default=Value(""),
    )
    return requests.annotate(past=past)


def _require_untouched(approval: Request) -> None:
    if past := getattr(with_past(Request.objects.only("id")).get(id=approval.id), "past", ""):
        detail = f"This call was {past} as it stands. To change it, reject it with a note."
        raise Conflict("not_editable", detail)


def _require_same_files(case: Case, arguments: dict[str, Any]) -> None:
    """Or the new diff would show the editor any of the requester's files."""
    if not (case.tool.preview and case.tool.paths):
        return
    with suppress(ToolError):
        if case.tool.paths(arguments) == case.tool.paths(case.call.arguments):
            return
    detail = "arguments: Only the requester can name another file. Reject the call with a note."
    raise Forbidden("other_file", detail, field="arguments")


def _case(change: Change, approval: Request) -> Case:
    frame, call = sql.get(Frame, approval.frame_id), approval.subject
    frame.turn = sql.get(Turn, approval.turn_id)
    setup = load_setup(frame.agent_id, approval.requester_id, change.locked.team_revision)
    tools = setup.tools | caller_tools(frame.turn, frame) | plan_tools(change.session, frame)
    if call.tool not in tools:
        raise Conflict("tool_removed", f"The agent no longer has {call.tool}. Reject the call.")
    return case_of(call, tools[call.tool], frame, setup, sql.unknown_calls(approval.turn))


def _check(case: Case, arguments: dict[str, Any]) -> None:
    edited, limit = canonical_json(arguments), settings.LIMITS.message_bytes
    if len(edited) > limit:
        detail = f"arguments: They may be at most {limit:,} bytes."
        raise TooLarge("arguments_too_large", detail, field="arguments")
    if faults := case.tool.schema.faults(arguments):
        detail = f"arguments: They do not fit the tool's schema. {faults}"
        raise Invalid("invalid_arguments", detail, field="arguments")
    if edited == canonical_json(case.call.arguments):
        raise Invalid("unchanged", "arguments: These are the present ones.", field="arguments")
    if len(case.call.edited_by) >= MAX_EDITS:
        raise Conflict("too_many_edits", f"A call can be edited {MAX_EDITS} times. Decide it now.")
