"""The kernel's gate, kept by a team's rules and its people."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.conf import settings

from agents.kernel.calls import settle_call
from agents.kernel.change import Change
from agents.kernel.gate import Allow, Ask, Case, Deny, Verdict
from agents.models import Call, Frame
from approvals import texts
from approvals.lifecycle import open_request, settle_request
from approvals.models import Effect, Request, Requirement
from approvals.policy import Ruling, rule_on
from approvals.shapes import in_full, show_by_kind
from signoff.rows import fetch


class RuleGate:
    def judge(self, change: Change, case: Case) -> Verdict:
        if case.member is None:
            return Deny(texts.ACTOR_REMOVED)
        ruling = rule_on(change.session.team_id, case.team_revision, case.tool, case.call.arguments)
        if ruling.effect == Effect.DENY:
            return Deny(texts.DENIED.format(rules=", ".join(ruling.names)))
        if ruling.effect == Effect.ALLOW:
            if case.after_unknown is None:
                return Allow()
            ruling = Ruling(Effect.ASK)
        digest = digest_of(case)
        if _is_approved(case, ruling, digest):
            return Allow()
        if change.session.unattended and not any(terms.group for terms in ruling.terms):
            return Deny(texts.NOBODY_TO_APPROVE)
        open_request(
            change,
            Request.Kind.APPROVAL,
            case.frame,
            case.call,
            terms=ruling.terms,
            lifetime_seconds=ruling.lifetime_seconds,
            digest=digest,
            rules=ruling.names,
            after_unknown=case.after_unknown,
        )
        return Ask()

    def ask_question(self, change: Change, frame: Frame, call: Call) -> None:
        lifetime = settings.LIMITS.request_lifetime_seconds
        open_request(change, Request.Kind.QUESTION, frame, call, lifetime_seconds=lifetime)

    def report_unknown(self, change: Change, frame: Frame, call: Call) -> None:
        open_request(change, Request.Kind.UNKNOWN, frame, call)

    def withdraw(self, change: Change, calls: Sequence[Call]) -> None:
        pending = Request.objects.filter(call__in=calls, status=Request.Status.PENDING)
        for request in in_full(pending).order_by("id"):
            settle_request(change, request, Request.Status.CANCELLED)

    def expire(self, change: Change, runner_id: UUID) -> datetime | None:
        clauses = (
            "WHERE runner_id = %s AND status = 'pending' AND expires_at IS NOT NULL ORDER BY id"
        )
        deadlines = []
        for request in fetch(Request, clauses, runner_id):
            if request.expires_at and request.expires_at > change.now:
                deadlines.append(request.expires_at)
                continue
            settle_request(change, request, Request.Status.EXPIRED)
            if request.kind == Request.Kind.APPROVAL:
                settle_call(change, request.call, Call.Status.DENIED, texts.APPROVAL_EXPIRED)
            else:
                settle_call(change, request.call, Call.Status.FAILED, texts.QUESTION_EXPIRED)
        return min(deadlines, default=None)

    def snapshot(self, turn_ids: Collection[UUID]) -> dict[str, Any]:
        return show_by_kind(in_full(Request.objects.filter(turn__in=turn_ids)).order_by("id"))


def digest_of(case: Case) -> str:
    """Names this call, to this tool as it is now defined, with these arguments in any order."""
    action = [str(case.call.id), case.tool.fingerprint, case.call.arguments]
    canonical = json.dumps(action, sort_keys=True, separators=(",", ":"))
    return f"sha256:{sha256(canonical.encode()).hexdigest()}"


def _is_approved(case: Case, ruling: Ruling, digest: str) -> bool:
    """By people who knew all that is known now, under terms that cover today's rules."""
    unknown_id = case.after_unknown and case.after_unknown.id
    for request in fetch(Request, "WHERE call_id = %s AND status = 'approved'", case.call.id):
        if (request.digest, request.after_unknown_id) == (digest, unknown_id):
            met = fetch(Requirement, "WHERE request_id = %s", request.id)
            if set(ruling.terms) <= {requirement.terms for requirement in met}:
                return True
    return False
