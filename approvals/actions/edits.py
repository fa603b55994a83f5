"""An approver's change to a waiting call's arguments."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef

from agents import sql
from agents.kernel.change import Change
from agents.kernel.dispatch import case_of
from agents.kernel.gate import Case
from agents.kernel.handover import caller_tools
from agents.kernel.setup import load_setup
from agents.models import Call, Event, EventType, Frame, Turn
from agents.planning.tools import plan_tools, put_forward
from agents.tools.base import ToolError
from approvals.actions.locking import locked, read_requirements
from approvals.actions.votes import require_approver
from approvals.gate.asking import bind, take_preview
from approvals.gate.explaining import summarise
from approvals.gate.judging import ruling_on
from approvals.gate.noting import note_ruling
from approvals.inbox.lifecycle import report
from approvals.models import Effect, Profile, Request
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
    if obstacle := obstacles_to_editing([approval], change.locked.team_revision).get(approval.id):
        raise obstacle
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
        raise _denied(ruling, change.session.profile)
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
    read_requirements(approval)
    report(change, EventType.APPROVAL_EDITED, approval)
    change.wake(approval.runner_id)  # Its deadlines may be nearer.


def obstacles_to_editing(approvals: Collection[Request], revision: int) -> dict[UUID, Conflict]:
    """Of these pending approvals, those of which every edit would be refused. Cards offer none."""
    call = OuterRef("call")
    others = Request.objects.filter(call=call).exclude(id=OuterRef("id"))
    starts = Event.objects.filter(
        session=OuterRef("session"), subject_id=call, type=EventType.CALL_STARTED
    )
    by_id = {approval.id: approval for approval in approvals}
    rows = Request.objects.filter(id__in=by_id).values_list(
        "id", "frame__agent", "session__profile", Exists(others), Exists(starts)
    )
    obstacles = {}
    for id, agent_id, profile, was_approved, was_sent in rows:
        approval = by_id[id]
        if was_approved or was_sent:
            # That approval, or that attempt under the same idempotency key, was of these arguments.
            past = "approved" if was_approved else "sent"
            detail = f"This call was {past} once as it stands. To change it, reject it with a note."
            obstacles[id] = Conflict("not_editable", detail)
        elif len(approval.subject.edited_by) >= MAX_EDITS:
            detail = f"A call can be edited {MAX_EDITS} times. Decide it now."
            obstacles[id] = Conflict("too_many_edits", detail)
        elif profile == Profile.READ_ONLY and approval.subject.changes:
            obstacles[id] = _denied(Ruling(Effect.DENY, Basis.PROFILE), profile)
        elif not _is_offered(approval, agent_id, revision):
            obstacles[id] = _tool_removed(approval.subject)
    return obstacles


def _is_offered(approval: Request, agent_id: UUID, revision: int) -> bool:
    """A plan's tool and a caller's come with the turn, and not with the agent."""
    if approval.is_plan or approval.subject.by_caller:
        return True
    return approval.subject.tool in load_setup(agent_id, approval.requester_id, revision).tools


def _denied(ruling: Ruling, profile: str) -> Conflict:
    why = summarise(ruling.effect, ruling.basis, ruling.names, profile)
    return Conflict("edit_denied", f"The edit was not saved. {why}", field="arguments")


def _tool_removed(call: Call) -> Conflict:
    return Conflict("tool_removed", f"The agent no longer has {call.tool}. Reject the call.")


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
        raise _tool_removed(call)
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
