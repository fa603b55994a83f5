"""Answering a question, in words or by its form."""

from typing import Any

from django.conf import settings

from agents.models import Call
from agents.tools import question_forms
from approvals.actions.locking import locked, require_pending
from approvals.inbox.lifecycle import hand_over_answer, settle_request
from approvals.models import Request
from signoff.accounts.models import Member
from signoff.errors import Forbidden, Invalid, TooLarge
from signoff.text import clean_json, dump_json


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


def _settle_question(
    member: Member, question: Request, status: Request.Status, answer: str
) -> Request:
    with locked(member, question, "answer_question") as (change, member, question):
        if question.requester_id != member.user_id:
            raise Forbidden("not_yours", f"Only {question.requester.display_name} can answer this.")
        require_pending(change, question)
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
