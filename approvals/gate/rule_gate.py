"""The kernel's gate, kept by a team's rules, its budgets and its people."""

from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from agents.kernel.change import Change
from agents.kernel.gate import Allow, Case, Consultation, Deny, Hold, Spender, Verdict
from agents.models import Call, Frame, ModelCall, Session
from agents.tools.base import Clearance
from approvals.budgets import ledger
from approvals.gate import admission, judging, plan_mode
from approvals.gate.clearance import clearance_of_call, clearance_to_read
from approvals.gate.facts import current_book
from approvals.inbox import deadlines
from approvals.inbox.feed import INBOXES
from approvals.inbox.lifecycle import new_request, open_request, settle_request
from approvals.inbox.shapes import in_full, show_by_kind
from approvals.models import Request
from approvals.policy.book import read_profiles
from signoff.accounts.models import Member

_LATE_SUCCESS = (Request.Finding.TOOK_EFFECT, "Their program sent a result after the deadline.")
# A call can fail half done.
_LATE_FAILURE = (Request.Finding.UNCLEAR, "Their program sent an error after the deadline.")


class RuleGate:
    def consult(self, change: Change, case: Case) -> Consultation | None:
        return judging.consult(change, case)

    def judge(self, change: Change, case: Case) -> Verdict:
        return judging.judge(change, case)

    def clearance(self, change: Change, case: Case) -> Callable[[str], Clearance]:
        return clearance_of_call(change, case)

    def clearance_in(self, session: Session, member: Member) -> Callable[[str], Clearance]:
        return clearance_to_read(session, member)

    def admit(self, change: Change, frame: Frame, spender: Spender) -> Allow | Deny | Hold:
        pause = current_book(change).full_pause
        return judging.hold_for(pause) if pause else admission.admit(change, frame, spender)

    def objection(self, change: Change, spender: Spender) -> str:
        pause = current_book(change).full_pause
        return judging.hold_for(pause).message if pause else admission.objection(change, spender)

    def charge(self, change: Change, spender: Spender, call: ModelCall) -> None:
        ledger.charge(change, spender, call)

    def ask_question(self, change: Change, frame: Frame, call: Call) -> None:
        open_request(change, new_request(change, Request.Kind.QUESTION, frame, call=call))

    def ask_during_call(
        self, change: Change, frame: Frame, call: Call, question: dict[str, Any], seconds: int
    ) -> UUID:
        request = new_request(change, Request.Kind.QUESTION, frame, call=call, question=question)
        deadline = change.now + timedelta(seconds=seconds)
        change.update(request, expires_at=deadline, due_at=deadline)
        open_request(change, request)
        return request.id

    def answer_to(self, question_id: UUID) -> tuple[bool, str | None]:
        status, text = Request.objects.values_list("status", "response").get(id=question_id)
        by_a_person = status in (Request.Status.ANSWERED, Request.Status.REJECTED)
        return status != Request.Status.PENDING, text if by_a_person else None

    def report_unknown(self, change: Change, frame: Frame, call: Call) -> None:
        open_request(change, new_request(change, Request.Kind.UNKNOWN, frame, call=call))

    def answer_unknown(self, change: Change, call: Call, *, succeeded: bool) -> None:
        # The note does not quote the result: admins read it, and the audit trail keeps it.
        finding, note = _LATE_SUCCESS if succeeded else _LATE_FAILURE
        pending = Request.objects.filter(call=call.id, status=Request.Status.PENDING)
        for unknown in in_full(pending):
            change.update(unknown, finding=finding)
            settle_request(change, unknown, Request.Status.ACKNOWLEDGED, unknown.requester, note)

    def withdraw(self, change: Change, frame: Frame, call: Call | None = None) -> None:
        pending = Request.objects.filter(frame=frame.id, status=Request.Status.PENDING)
        if call:
            pending = pending.filter(call=call.id)
        for request in in_full(pending.exclude(kind=Request.Kind.UNKNOWN)).order_by("id"):
            settle_request(change, request, Request.Status.CANCELLED)

    def heed_plan_mode(self, change: Change) -> None:
        if change.session.planning:
            plan_mode.deny_waiting_changes(change)
        else:
            plan_mode.cancel_review(change)

    def forget(self, change: Change) -> list[UUID]:
        change.after_commit(partial(INBOXES.publish, change.session.team_id, {}))
        pending = Request.objects.filter(session=change.session.id, status=Request.Status.PENDING)
        calls = list(pending.filter(kind=Request.Kind.UNKNOWN).values_list("call", flat=True))
        pending.delete()
        return calls

    def meet_deadlines(self, change: Change, runner_id: UUID) -> datetime | None:
        return deadlines.meet_deadlines(change, runner_id)

    def profiles(self, team_id: UUID) -> dict[str, str]:
        return read_profiles(team_id)

    def snapshot(self, turn_ids: Collection[UUID]) -> dict[str, Any]:
        return show_by_kind(in_full(Request.objects.filter(turn__in=turn_ids)).order_by("id"))
