"""The verdict on a call: rules and hooks first, then the approvals and grants that answer."""

from dataclasses import replace

from agents.kernel.change import Change
from agents.kernel.gate import Allow, Ask, Case, Consultation, Deny, Fail, Hold, Verdict
from agents.planning.tools import SUBMIT_PLAN, put_forward
from agents.tools.base import ToolError
from approvals.gate import consulting, texts
from approvals.gate.asking import ask_for_approval, digest_of
from approvals.gate.facts import current_book, facts_of
from approvals.gate.noting import Authority, note_ruling, was_asked_about
from approvals.grants.offers import covering_grant
from approvals.models import Effect, Pause, Request, Requirement
from approvals.policy.opinions import answers
from approvals.policy.ruling import Basis, Ruling, rule_on
from signoff.db.rows import fetch


def consult(change: Change, case: Case) -> Consultation | None:
    """No hook hears of a call that is denied anyway."""
    if consulting.lacks_advice(change, case) and ruling_on(change, case).effect != Effect.DENY:
        return consulting.consultation(change, case)
    return None


def judge(change: Change, case: Case) -> Verdict:
    """The verdict and its reasons are left on the call."""
    if case.tool is SUBMIT_PLAN and not was_asked_about(case.call):
        try:
            put_forward(change, case.call)
        except ToolError as error:
            return Fail(str(error))
    ruling = consulting.heed(change, case, ruling_on(change, case))
    authority: Authority = {}
    if ruling.effect != Effect.DENY:
        ruling, authority = _answered(change, case, ruling)
    if ruling.effect == Effect.ASK:
        try:
            authority = {"approval": str(ask_for_approval(change, case, ruling).id)}
        except ToolError as error:
            note_ruling(change, case.call, ruling, {})
            return Fail(str(error))
    note_ruling(change, case.call, ruling, authority)
    match ruling.effect:
        case Effect.ASK:
            return Ask()
        case Effect.DENY:
            return Deny(texts.denial(ruling, change.session.profile))
    pause = current_book(change).pause_of(case.tool.name)
    return hold_for(pause) if pause else Allow()


def ruling_on(change: Change, case: Case) -> Ruling:
    if case.member is None:
        return Ruling(Effect.DENY, Basis.USER_REMOVED)
    ruling = rule_on(current_book(change), facts_of(change, case))
    if ruling.effect == Effect.ALLOW and case.after_unknown:
        return Ruling(Effect.ASK, Basis.UNKNOWN_OUTCOME, findings=ruling.findings)
    return ruling


def hold_for(pause: Pause) -> Hold:
    what = "The team's agents are" if pause.name == Pause.EVERYTHING else f"{pause.name} is"
    reason = f" The reason given: {pause.reason}" if pause.reason else ""
    return Hold("paused", f"{what} paused until an admin lifts the pause.{reason}")


def _answered(change: Change, case: Case, ruling: Ruling) -> tuple[Ruling, Authority]:
    """A call that people approved rests on their approval, even if a rule now allows it too."""
    was_asked = case.call.ruling and "approval" in case.call.ruling
    if was_asked and (approval := _standing_approval(case, ruling)):
        rules = ruling.rules if ruling.effect == Effect.ASK else ()
        approved = replace(ruling, effect=Effect.ALLOW, basis=Basis.APPROVAL, rules=rules)
        return approved, {"approval": str(approval.id)}
    if ruling.effect == Effect.ALLOW:
        return ruling, {}
    if grant := covering_grant(change, case, ruling):
        return replace(ruling, effect=Effect.ALLOW, basis=Basis.GRANT), {"grant": str(grant.id)}
    if change.session.unattended and not ruling.names_approvers:
        return replace(ruling, effect=Effect.DENY, basis=Basis.UNATTENDED), {}
    return ruling, {}


def _standing_approval(case: Case, ruling: Ruling) -> Request | None:
    """One that still holds: of this very call, under terms that cover today's rules and hooks.

    It does not hold if a call to the same tool has got an unknown outcome since.
    """
    call, unknown_id = case.call, case.after_unknown and case.after_unknown.id
    clauses = "WHERE call_id IN (%s, %s) AND status = 'approved'"
    for request in fetch(Request, clauses, call.id, call.carries_on or call.id):
        known = (digest_of(case, request.call_id), unknown_id)
        if (request.digest, request.after_unknown_id) == known:
            met = fetch(Requirement, "WHERE request_id = %s", request.id)
            terms = {requirement.terms for requirement in met}
            if ruling.terms <= terms and answers(request.demands, ruling.demands):
                return request
    return None
