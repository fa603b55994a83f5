"""The tool through which an agent claims to be done or blocked."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from agents.context.rendering import result_characters, wrap
from agents.context.sizes import excerpt
from agents.goals import texts
from agents.goals.models import Goal, Reason
from agents.goals.standing import STRIKES, goal_served_by, pause
from agents.goals.verdicts import list_gaps
from agents.kernel.builtins.base import Scope, kernel_tool
from agents.kernel.change import Change
from agents.kernel.frames import check_room_for_child, start_child
from agents.kernel.messages import add_message
from agents.models import Call, Message
from agents.tools.base import Arguments, ToolError
from signoff.text import dump_json

_CALLS_RECORDED = 100
_ARGUMENTS_CHARACTERS = 400
_RESULT_CHARACTERS = 1200


class Claim(Arguments):
    status: Literal["done", "blocked"]
    summary: str = Field(
        description="If done: what you did, and where the evidence for each requirement is. The "
        "check does not see this conversation. If blocked: what you need from a person.",
        min_length=1,
        max_length=20_000,
    )


@kernel_tool
def report_goal(scope: Scope, arguments: Claim) -> str | None:
    """Claim that the goal is done, or that you are blocked. A claim of done is checked by another
    agent, which answers with what is missing."""
    assert scope.frame.turn is not None
    goal = goal_served_by(scope.change, scope.frame.turn)
    assert goal is not None
    if not goal.is_active:
        raise ToolError(texts.NOT_ACTIVE.format(status=goal.status))
    if arguments.status == "blocked":
        return _note_blocked(scope.change, goal, arguments.summary)
    _start_check(scope, goal, arguments.summary)
    return None


# The calls before it end first, so that a check sees what they did.
REPORT_TOOL = replace(report_goal, parallel=False)


def _note_blocked(change: Change, goal: Goal, need: str) -> str:
    change.update(goal, blocked_claims=goal.blocked_claims + 1)
    if goal.blocked_claims < STRIKES:
        return texts.BLOCKED.format(limit=STRIKES, count=goal.blocked_claims)
    pause(change, goal, Reason.BLOCKED, need)
    return texts.NOW_PAUSED


def _start_check(scope: Scope, goal: Goal, claim: str) -> None:
    change, root = scope.change, scope.frame
    check_room_for_child(root)
    record = _record(goal, scope.context_window)
    brief = [wrap(texts.CLAIM, claim), wrap(texts.RECORD, record) if record else texts.NO_CALLS]
    if goal.gaps:
        brief.append(wrap(texts.EARLIER_GAPS, list_gaps(goal.gaps)))
    title = texts.CHECK_TITLE
    checker = start_child(change, root, scope.call, root.agent, title=title, checks_goal=True)
    add_message(change, checker, 0, Message.Role.USER, kind="claim", text="\n\n".join(brief))


def _record(goal: Goal, window: int) -> str:
    """A checker can run nothing. From this it learns what a command or a remote tool answered."""
    calls = Call.objects.filter(
        turn__session=goal.session_id,
        turn__goal_id=goal.id,
        frame__checks_goal=False,
        rewound=False,
        ended_at__isnull=False,
    )
    entries = [
        texts.RECORDED_CALL.format(
            tool=call.tool,
            arguments=excerpt(dump_json(call.arguments), _ARGUMENTS_CHARACTERS),
            status=call.status,
            # As JSON, so that no result can pass for a further call.
            result=dump_json(excerpt(call.result, _RESULT_CHARACTERS)),
        )
        for call in calls.exclude(ruling=None)
        .order_by("-ended_at", "-id")[:_CALLS_RECORDED]
        .iterator(10)
    ]
    room = result_characters("".join(entries), window)
    fitting = [entry for entry in entries if (room := room - len(entry)) >= 0]
    return "\n\n".join(reversed(fitting))
