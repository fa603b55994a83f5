"""What a notice says. Every line is bounded, and holds no line break or invisible character."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC
from itertools import islice
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Left
from django.urls import reverse

from agents.models import Session, Turn
from approvals.models import Request
from approvals.notifications.models import Delivery, Occasion
from signoff.formats.invisible import spelled_out
from signoff.text import shorten

# Together they stay under the 2,000 characters of a Discord message.
_SUBJECT_CHARACTERS = 150
_LINE_CHARACTERS = 240
_ARGUMENT_CHARACTERS = 120
_ARGUMENTS = 6
_QUESTION_CHARACTERS = 1000
_MAILED_ANSWER_CHARACTERS = 20_000

_SUBJECTS: dict[str, str] = {
    Occasion.REQUESTED: "Approval needed: {tool} for {who}",
    Occasion.EDITED: "Edited, approval needed again: {tool} for {who}",
    Occasion.REMINDED: "Still waiting for approval: {tool} for {who}",
    Occasion.ESCALATED: "Escalated for approval: {tool} for {who}",
    Occasion.QUESTION: "An agent has a question for {who}",
    Occasion.UNKNOWN: "Outcome unknown: {tool} for {who}",
    Occasion.TOP_UP: "A budget is used up, and turns are waiting",
}


@dataclass(frozen=True)
class Notice:
    subject: str
    lines: list[str]
    link: str  # Empty while the site has no public URL.
    details: list[str]


def stored_notice(delivery: Delivery, *, in_detail: bool) -> Notice:
    lines = [*delivery.text.splitlines()[:5], f"Team: {delivery.team.name}"]
    room = _MAILED_ANSWER_CHARACTERS if delivery.user_id else _QUESTION_CHARACTERS
    details = _answer(delivery.turn_id, room) if in_detail and delivery.turn_id else ()
    return _notice(delivery.subject, lines, delivery.path, details)


def request_notice(delivery: Delivery, request: Request, *, in_detail: bool) -> Notice:
    tool = request.call.tool if request.call else ""
    tool = "a plan" if request.is_plan else tool
    subject = _SUBJECTS[delivery.event].format(tool=tool, who=request.requester.username)
    path = reverse("request", args=[request.id])
    details = _details(request, in_private=delivery.user_id is not None) if in_detail else ()
    return _notice(subject, _facts(request, delivery), path, details)


def _facts(request: Request, delivery: Delivery) -> Iterator[str]:
    yield f"Agent: {' → '.join(request.agent_path)}, in the team {delivery.team.name}"
    if request.source != Session.Source.WEB:
        yield f"Source: {request.comes_from}"
    if request.kind == Request.Kind.APPROVAL:
        yield f"Needs: {request.needs}"
    elif request.kind == Request.Kind.UNKNOWN:
        yield "The call may or may not have run. Please check, and record what happened."
    elif request.kind == Request.Kind.TOP_UP:
        yield request.budget["description"]
    if request.expires_at:
        zone = delivery.user.zone if delivery.user else UTC
        yield f"Expires: {request.expires_at.astimezone(zone):%d %b %Y, %H:%M %Z}"


def _details(request: Request, *, in_private: bool) -> Iterable[str]:
    if request.kind in (Request.Kind.APPROVAL, Request.Kind.UNKNOWN):
        return _arguments(request.arguments)
    if request.kind == Request.Kind.QUESTION and in_private:
        return [_line(f"Question: {request.arguments['question']}", _QUESTION_CHARACTERS)]
    return ()


def _answer(turn_id: UUID, room: int) -> Iterator[str]:
    """Its start, if the session still exists."""
    turns = Turn.objects.filter(id=turn_id, session__deleted=False)
    text = turns.values_list(Left("output", room + 1), flat=True).first() or ""
    for line in filter(str.strip, text.splitlines()):
        if room > 1:
            yield (shown := _line(line, room))
            room -= len(shown) + 2


def _arguments(arguments: Mapping[str, Any]) -> Iterator[str]:
    for name, value in islice(arguments.items(), _ARGUMENTS):
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        yield _line(f"• {name}: {text}", _ARGUMENT_CHARACTERS)
    if len(arguments) > _ARGUMENTS:
        yield f"• and {len(arguments) - _ARGUMENTS} more"


def _notice(subject: str, lines: Iterable[str], path: str, details: Iterable[str] = ()) -> Notice:
    return Notice(
        subject=_line(subject, _SUBJECT_CHARACTERS),
        lines=[_line(line, _LINE_CHARACTERS) for line in lines],
        link=settings.PUBLIC_URL and settings.PUBLIC_URL + path,
        details=list(details),
    )


def _line(text: str, length: int) -> str:
    return shorten(spelled_out(text[: length + 1]), length)
