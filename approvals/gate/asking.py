"""Making an approval of a call, and binding it to that call's exact terms."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models.functions import Left

from agents.kernel.change import Change
from agents.kernel.gate import Case
from agents.models import Message
from agents.tools.base import Caller
from approvals.gate.clearance import clearance_of_call
from approvals.grants.offers import offers_for
from approvals.inbox.deadlines import schedule
from approvals.inbox.lifecycle import new_request, open_request, widen_audience
from approvals.models import Effect, Request, Requirement, Rule
from approvals.policy.ruling import Ruling
from signoff.formats.digests import json_digest
from signoff.text import shorten

CONTEXT_CHARACTERS = 1000


def ask_for_approval(change: Change, case: Case, ruling: Ruling) -> Request:
    """Raises ``ToolError``, before any request is made, if the call cannot work."""
    diff = take_preview(change, case)
    declared = case.tool.description if case.call.by_caller else ""
    root_frame = case.frame.session_id  # It has its session's id.
    approval = new_request(
        change,
        Request.Kind.APPROVAL,
        case.frame,
        call=case.call,
        preview=diff,
        tool_description=shorten(declared.strip(), CONTEXT_CHARACTERS),
        after_unknown=case.after_unknown,
        asked_for=_start_of(turn=case.call.turn_id, frame=root_frame, role=Message.Role.USER),
        reason=_start_of(id=case.call.message_id),
    )
    bind(change, approval, case, ruling, [])
    open_request(change, approval)
    return approval


def take_preview(change: Change, case: Case) -> str:
    """Return the diff, and bind the call to the state that it starts from."""
    if not (case.tool.preview and case.member):
        return ""
    caller = Caller(
        change.session.team_id,
        case.member.user_id,
        change.session.id,
        clearance=clearance_of_call(change, case),
        is_sub_agent=not case.frame.is_root,
    )
    preview = case.tool.preview(caller, case.call.arguments)
    change.update(case.call, basis=preview.basis)
    return preview.diff


def bind(
    change: Change, approval: Request, case: Case, ruling: Ruling, present: list[Requirement]
) -> None:
    """Add what the ruling demands to the ``present`` requirements. Nothing is ever taken away."""
    rules = [rule for rule in ruling.rules if rule.effect == Effect.ASK]
    added = _requirements(change, approval, rules, present)
    requirements = [*present, *added]
    named = any(requirement.terms.names_approvers for requirement in requirements)
    # Only an edit binds a second time, and the hooks are asked about that once it is approved.
    demands = [*(demand | {"before_edit": True} for demand in approval.demands), *ruling.demands]
    grantable = not (approval.after_unknown_id or named or case.tool.always_asks or demands)
    asking = ruling.names if ruling.effect == Effect.ASK else []
    change.update(
        approval,
        digest=digest_of(case),
        fingerprint=case.tool.fingerprint,
        rules=list(dict.fromkeys([*approval.rules, *asking])),
        demands=demands,
        untrusted=change.session.untrusted,
        offers=offers_for(case, ruling) if grantable else [],
        updated_at=change.now,
        **_times(change, approval, rules, is_new=not present),
    )
    schedule(change, approval, requirements)
    change.insert(*added)
    known = {key for requirement in present for key in requirement.audience}
    widen_audience(change, approval, {key for new in added for key in new.audience} - known)


def digest_of(case: Case, call_id: UUID | None = None) -> str:
    """Names this call, to this tool as it is now defined, with these arguments in any order.

    The number of edits is in it, so that an edit back to earlier arguments revives no vote.
    """
    call = case.call
    action = [str(call_id or call.id), len(call.edited_by), case.tool.fingerprint, call.arguments]
    return f"sha256:{json_digest(*action)}"


def _requirements(
    change: Change, approval: Request, rules: list[Rule], present: list[Requirement]
) -> list[Requirement]:
    """Rules with the same terms share one, unless they escalate to different groups."""
    seen = {(requirement.terms, requirement.escalate_to) for requirement in present}
    added = []
    for rule in sorted(rules, key=lambda rule: rule.escalate_after_seconds or 0):
        if (rule.terms, rule.escalate_to) not in seen:
            seen.add((rule.terms, rule.escalate_to))
            wait = rule.escalate_after_seconds
            added.append(
                Requirement(
                    request=approval,
                    group=rule.approver_group,
                    users=list(rule.terms.users),
                    count=rule.approver_count,
                    exclude_requester=rule.exclude_requester,
                    escalate_to=rule.escalate_to,
                    escalate_at=change.now + timedelta(seconds=wait) if wait else None,
                )
            )
    if approval.is_plan and not present and approval.requester_id != change.session.owner_id:
        # Only the owner may end plan mode, so nobody else may do so by approving their own plan.
        added.append(Requirement(request=approval, users=[change.session.owner.username]))
    return added if added or present else [Requirement(request=approval)]


def _times(change: Change, approval: Request, rules: list[Rule], *, is_new: bool) -> dict[str, Any]:
    """The shortest that any rule states. An edit never puts off the expiry."""
    times: dict[str, Any] = {}
    if lifetime := min(filter(None, (rule.expires_after_seconds for rule in rules)), default=0):
        stated = change.now + timedelta(seconds=lifetime)
        times["expires_at"] = stated if is_new else min(stated, approval.expires_at or stated)
    intervals = [approval.remind_every_seconds, *(rule.remind_every_seconds for rule in rules)]
    every = min(filter(None, intervals), default=None)
    if every and every != approval.remind_every_seconds:
        times |= {"remind_every_seconds": every, "remind_at": change.now + timedelta(seconds=every)}
    return times


def _start_of(**which: Any) -> str:
    """Of the first such message's text. The rest may be a megabyte, and is not read."""
    messages = Message.objects.filter(**which).order_by("position")
    text = messages.values_list(Left("text", CONTEXT_CHARACTERS + 1), flat=True).first()
    return shorten((text or "").strip(), CONTEXT_CHARACTERS)
