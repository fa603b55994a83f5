"""What a checking frame must answer, and what its answer does to the goal."""

import re
from collections.abc import Sequence
from typing import Any

from agents.goals import texts
from agents.goals.models import Goal, Reason
from agents.goals.standing import STRIKES, goal_served_by, pause, report
from agents.kernel.change import Change
from agents.kernel.endings import Ending
from agents.models import Call, EventType, Frame, Outcome
from signoff.formats.digests import json_digest
from signoff.text import shorten

_GAPS_KEPT = 20
_GAP_CHARACTERS = 500
_FINDINGS_CHARACTERS = 2000


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    """In the form that providers' strict modes demand."""
    required = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **required}


_GAP = _object(
    missing={"type": "string", "description": "What is missing or wrong, and where."},
    earlier={
        "type": "integer",
        "description": "Its number among the previous check's gaps, or 0 if it is new.",
    },
)
VERDICT = _object(
    findings={"type": "string", "description": "What you looked at and found, in brief."},
    gaps={"type": "array", "items": _GAP},
    met={"type": "boolean", "description": "True only if there is no gap."},
)


def list_gaps(gaps: Sequence[str]) -> str:
    return "\n".join(f"{number}. {gap}" for number, gap in enumerate(gaps, 1))


def conclude_check(change: Change, checker: Frame, ending: Ending) -> tuple[Call.Status, str]:
    """Return the status and the result of the call that made the claim."""
    assert checker.turn is not None
    goal = goal_served_by(change, checker.turn)
    if goal is None:
        return Call.Status.FAILED, texts.CLEARED
    if ending.outcome == Outcome.COMPLETED:
        status, result = (
            Call.Status.SUCCEEDED,
            _take(change, goal, checker, ending.structured_output),
        )
    else:
        status, result = Call.Status.FAILED, _note_failure(change, goal, ending)
    is_paused = goal.status == Goal.Status.PAUSED
    return status, f"{result}\n\n{texts.NOW_PAUSED}" if is_paused else result


def _take(change: Change, goal: Goal, checker: Frame, verdict: dict[str, Any]) -> str:
    """A verdict that contradicts itself counts against the claim."""
    findings = shorten(verdict["findings"].strip(), _FINDINGS_CHARACTERS)
    found = verdict["gaps"][:_GAPS_KEPT]
    gaps = [shorten(" ".join(gap["missing"].split()), _GAP_CHARACTERS) for gap in found]
    # Models seldom word a gap the same way twice, so the checker says which it has met before.
    none_closed = {gap["earlier"] for gap in found}.issuperset(range(1, len(goal.gaps) + 1))
    change.update(goal, checks=goal.checks + 1, failed_checks=0, findings=findings, gaps=gaps)
    if verdict["met"] and not gaps:
        done = {"status": Goal.Status.ACHIEVED, "reason": "", "detail": ""}
        change.update(goal, **done, achieved_in=checker.turn_id)
        report(change, goal, EventType.GOAL_ACHIEVED)
        return texts.ACHIEVED.format(findings=findings)
    change.update(goal, gaps=gaps or [shorten(" ".join(findings.split()), _GAP_CHARACTERS)])
    digest = json_digest(sorted({" ".join(re.findall(r"\w+", g.casefold())) for g in goal.gaps}))
    # The first check after a person has resumed it is compared with none.
    is_repeat = bool(goal.gap_digests) and (none_closed or digest in goal.gap_digests)
    change.update(goal, gap_digests=[*goal.gap_digests, digest])
    report(change, goal, EventType.GOAL_CHECKED)
    if is_repeat and goal.is_active:
        pause(change, goal, Reason.SAME_GAPS)
    return texts.NOT_ACHIEVED.format(findings=findings, gaps=list_gaps(goal.gaps))


def _note_failure(change: Change, goal: Goal, ending: Ending) -> str:
    cause = ending.error["message"] if ending.error else ""
    if goal.is_active and ending.outcome != Outcome.CANCELLED:
        change.update(goal, failed_checks=goal.failed_checks + 1)
        if ending.outcome == Outcome.REFUSED:
            pause(change, goal, Reason.REFUSED, cause)
        elif goal.failed_checks >= STRIKES:
            pause(change, goal, Reason.CHECKS_FAILED, cause)
    return texts.NO_VERDICT.format(cause=cause)
