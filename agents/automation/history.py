"""Runs as a page lists them. An answer is read from its session, by those who may open that."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models.functions import Left

from agents.access import readable_by
from agents.automation.models import Run
from agents.models import Turn
from signoff.accounts.models import Member
from signoff.markdown.rendering import plain_words
from signoff.text import shorten

_ANSWER_CHARACTERS = 200
_READ_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Shown:
    run: Run
    may_open: bool = False
    is_waiting: bool = False
    # The start of the answer, or the error.
    excerpt: str = ""


def as_shown(member: Member, runs: Sequence[Run]) -> list[Shown]:
    turns = Turn.objects.filter(readable_by(member, "session__"), id__in=[r.turn_id for r in runs])
    rows = turns.values_list("id", "status", "error", Left("output", _READ_CHARACTERS))
    found = {
        turn_id: (status == Turn.Status.WAITING, error["message"] if error else plain_words(output))
        for turn_id, status, error, output in rows
    }
    shown = []
    for run in runs:
        is_waiting, text = found.get(run.turn_id, (False, ""))
        shown.append(
            Shown(run, run.turn_id in found, is_waiting, shorten(text, _ANSWER_CHARACTERS))
        )
    return shown
