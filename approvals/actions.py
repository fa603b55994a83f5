"""What people do to requests. Each action has committed by the time it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db.models import Prefetch, prefetch_related_objects

from agents import sql
from agents.access import require_may_act
from agents.kernel.calls import release_call, settle_call
from agents.kernel.change import Change, open_change
from agents.kernel.turns import resume_frame
from agents.models import Call, EventType, Frame
from agents.tools import question_forms
from approvals import texts
from approvals.access import counts_for, group_names, has_had_say
from approvals.budgets.top_ups import Amount, top_up
from approvals.editing import edit_call
from approvals.grants import Wish, make_grant
from approvals.lifecycle import hand_over_answer, report, settle_request
from approvals.models import Request, Requirement, Vote
from approvals.shapes import in_full
from signoff.accounts.models import Member, User
from signoff.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from signoff.service_accounts.keeping import is_tied
from signoff.text import clean_json, dump_json

NOTE_CHARACTERS = 10_000
_AS_ONE = "A service account and whoever made it a token count as one person."


def cast_vote(
    member: Member,
    approval: Request,
    decision: Vote.Decision,
    digest: str,
    note: str = "",
    allow_again: Wish | None = None,
) -> Request:
    """One rejection settles an approval. Otherwise it is settled once every requirement is met."""
    _check_note(note)
    if allow_again and decision != Vote.Decision.APPROVE:
        detail = "allow_again: A rejection grants nothing. Leave this out."
        raise Invalid("invalid_field", detail, field="allow_again")
    with _locked(member, approval, "cast_vote") as (change, member, approval):
        requirements = _require_approver(change, member, approval, digest)
        if approval.has_vote_by(member.user_id):
            raise Conflict("already_voted", "You have already voted on this approval.")
        if has_had_say(member.user, approval):
            raise Conflict("already_voted", f"A vote that counts as yours is in. {_AS_ONE}")
        if allow_again:
            make_grant(change, approval, member.user, allow_again)
        vote = Vote(
            request=approval,
            user=member.user,
            decision=decision,
            digest=digest,
            note=note,
            counts_for=[str(requirement.id) for requirement in requirements],
            created_at=change.now,
        )
        change.insert(vote)
        approval.refresh_from_db(fields=["votes"])  # Only forgets those that were read.
        _read_votes(approval)
        change.update(approval, updated_at=change.now)
        report(change, EventType.APPROVAL_VOTED, approval)
        _count_votes(change, approval, vote)
        if allow_again and approval.is_pending:
            detail = "allow_again: Only the vote that approves the call can make a grant."
            raise Conflict("not_grantable", detail, field="allow_again")
    return approval


def edit_approval(
    member: Member, approval: Request, arguments: dict[str, Any], digest: str
) -> Request:
    """Replace the call's arguments. It is no vote, and it voids those that were cast."""
    with _locked(member, approval, "edit_approval") as (change, member, approval):
        _require_approver(change, member, approval, digest)
        edit_call(change, approval, arguments, member.user)
    return approval


def decide_top_up(
    member: Member, request: Request, decision: Vote.Decision, amount: Amount, note: str = ""
) -> Request:
    """A rejection ends the turn's frames that wait for this budget."""
    _check_note(note)
    with _locked(member, request, "decide_top_up") as (change, member, request):
        if not member.is_admin:
            raise Forbidden("admins_only", "Only an admin may raise a budget.")
        _require_pending(change, request)
        if decision == Vote.Decision.APPROVE:
            added = top_up(change, request, amount)
            change.update(request, budget=request.budget | {"added": added})
            status, settled = Request.Status.APPROVED, [request]
        else:
            status, settled = Request.Status.REJECTED, [request, *_alike_in_turn(request)]
        for each in settled:
            settle_request(change, each, status, member.user, note)
            resume_frame(change, sql.get(Frame, each.frame_id))
    return request


def answer_question(member: Member, question: Request, text: str) -> Request:
    _check_answer(text, "text")
    if not text.strip():
        raise Invalid("invalid_field", "text: The answer is empty.", field="text")
    if question.form:
        return fill_in_form(member, question, question_forms.read_text(question.form, text))
    return _settle_question(member, question, Request.Status.ANSWERED, text)


def fill_in_form(member: Member, question: Request, values: dict[str, Any]) -> Request:
    _check_answer(dump_json(values), "values")
    checked = question_forms.checked_values(_form_of(question, "values"), clean_json(values))
    return _settle_question(member, question, Request.Status.ANSWERED, dump_json(checked))


def decline_form(member: Member, question: Request) -> Request:
    _form_of(question, "decline")
    return _settle_question(member, question, Request.Status.REJECTED, "")


def acknowledge_unknown(
    member: Member,
    unknown: Request,
    note: str = "",
    finding: Request.Finding = Request.Finding.UNCLEAR,
) -> Request:
    """Record what a person found. The call's status stays unknown, and nothing runs."""
    _check_note(note)
    with _locked(member, unknown, "acknowledge_unknown") as (change, member, unknown):
        if unknown.requester_id != member.user_id and not member.is_admin:
            detail = f"Only {unknown.requester.display_name} or an admin can say what happened."
            raise Forbidden("not_yours", detail)
        _require_pending(change, unknown)
        change.update(unknown, finding=finding)
        settle_request(change, unknown, Request.Status.ACKNOWLEDGED, member.user, note)
    return unknown


def _settle_question(
    member: Member, question: Request, status: Request.Status, answer: str
) -> Request:
    with _locked(member, question, "answer_question") as (change, member, question):
        if question.requester_id != member.user_id:
            raise Forbidden("not_yours", f"Only {question.requester.display_name} can answer this.")
        _require_pending(change, question)
        settle_request(change, question, status, member.user, answer)
        hand_over_answer(change, question, Call.Status.SUCCEEDED, answer)
    return question


def _form_of(question: Request, field: str) -> dict[str, Any]:
    if question.form is None:
        detail = f"{field}: This question has no form. Answer it with text."
        raise Invalid("invalid_field", detail, field=field)
    return question.form


def _check_answer(text: str, field: str) -> None:
    limit = settings.LIMITS.message_bytes
    if len(text.encode(errors="replace")) > limit:
        detail = f"{field}: An answer may be at most {limit:,} bytes."
        raise TooLarge("message_too_large", detail, field=field)


def _count_votes(change: Change, approval: Request, vote: Vote) -> None:
    if vote.decision == Vote.Decision.REJECT:
        settle_request(change, approval, Request.Status.REJECTED, vote.user, vote.note)
        told = texts.SENT_BACK if approval.is_plan else texts.REJECTED
        result = told.format(user=vote.user.username)
        if vote.note:
            result += texts.REJECTION_NOTE.format(note=vote.note)
        settle_call(change, approval.subject, Call.Status.REJECTED, result)
    elif all(
        approval.approvals_for(needed) >= needed.count for needed in approval.requirements.all()
    ):
        settle_request(change, approval, Request.Status.APPROVED, vote.user, vote.note)
        release_call(change, approval.subject)


@contextmanager
def _locked(
    member: Member, request: Request, name: str
) -> Iterator[tuple[Change, Member, Request]]:
    """Both are read again under the session's lock: what counts is this moment."""
    with open_change(request.session_id, name) as change:
        current = sql.find(Member, member.id)
        if current is None:
            raise NotFound(request.kind)
        current.user = sql.get(User, member.user_id)
        require_may_act(current)
        change.via = member.via
        request = sql.get(Request, request.id)
        request.call = sql.find(Call, request.call_id)
        request.requester = sql.get(User, request.requester_id)
        prefetch_related_objects([request], "requirements")
        _read_votes(request)
        yield change, current, request


def _require_approver(
    change: Change, member: Member, approval: Request, digest: str
) -> list[Requirement]:
    """Return the requirements that the member's vote counts for."""
    requirements = counts_for(member, group_names(member), approval)
    if not requirements:
        why = f" {_AS_ONE}" if is_tied(member.user, [approval.requester]) else ""
        raise Forbidden("not_an_approver", f"This needs {approval.needs}.{why}")
    _require_pending(change, approval)
    if digest != approval.digest:
        detail = (
            "digest: The call has been edited, or this is not its digest. Read the approval again."
        )
        raise Conflict("stale_digest", detail, field="digest")
    return requirements


def _alike_in_turn(request: Request) -> list[Request]:
    pending = Request.objects.filter(
        turn=request.turn_id, kind=request.kind, status=Request.Status.PENDING
    )
    others = in_full(pending.exclude(id=request.id)).order_by("id")
    return [other for other in others if other.budget["key"] == request.budget["key"]]


def _read_votes(request: Request) -> None:
    prefetch_related_objects([request], Prefetch("votes", Vote.objects.select_related("user")))


def _require_pending(change: Change, request: Request) -> None:
    if not request.is_pending:
        by = f" by {request.settled_by.username}" if request.settled_by else ""
        raise Conflict("already_settled", f"This is already settled: {request.status}{by}.")
    if request.expires_at and request.expires_at <= change.now:
        raise Conflict("already_settled", "This has expired.")


def _check_note(note: str) -> None:
    if len(note) > NOTE_CHARACTERS:
        detail = f"note: A note may have at most {NOTE_CHARACTERS:,} characters."
        raise TooLarge("note_too_large", detail, field="note")
