"""``/goal``, which sets, shows, pauses, resumes or clears."""

from agents.commands.registry import Answer, Choice, Command, Invocation, mistyped
from agents.goals import actions
from agents.goals.amounts import checked_tokens, read_tokens, show_tokens
from agents.goals.models import Goal
from agents.goals.shapes import GoalData, read_goal, show_goal
from agents.models import Turn

_FLAG = "--budget"
_NO_BUDGET = "none"
_HOW = "Set one with /goal OBJECTIVE, or with a token budget: /goal 200k OBJECTIVE."
_CHOICES = (
    Choice("pause", "Stop before the next step"),
    Choice("resume", "Go on. Add more tokens if you like, such as 100k"),
    Choice("clear", "Drop the goal"),
)


def _goal(invocation: Invocation) -> Answer:
    """A verb counts only on its own: "clear the backlog" is an objective."""
    member, (verb, rest) = invocation.member, _first_word(invocation.argument.lower())
    more = rest.removeprefix(_FLAG).strip(" =+")
    resumes = verb == "resume" and (not rest or read_tokens(more) or _is_one_figure(more))
    if not resumes and (rest or verb not in ("", "pause", "clear")):
        return _set(invocation)
    if invocation.is_first_message or not invocation.session.goal_id:
        raise mistyped(f"There is no goal here. {_HOW}")
    session = invocation.session
    if resumes:
        tokens = checked_tokens(more, "text") if more else None
        resumed = actions.resume_goal(member, session, tokens)
        return _started(invocation, "The goal goes on", *resumed)
    if verb == "clear":
        actions.clear_goal(member, session)
        return Answer("The goal is cleared.")
    goal = show_goal(actions.pause_goal(member, session)) if verb else read_goal(session.goal_id)
    return Answer(_describe(goal) if goal else _HOW)


def _set(invocation: Invocation) -> Answer:
    objective, budget = _split_budget(invocation.argument)
    if not objective:
        raise mistyped(f"The goal has no objective. {_HOW}")
    goal, turn = actions.set_goal(invocation.member, invocation.session, objective, budget)
    return _started(invocation, "The goal is set", goal, turn)


def _split_budget(text: str) -> tuple[str, int | None]:
    """A figure in front is a budget only with a k or an M. The flag may also come last."""
    first, rest = _first_word(text)
    before, flag, after = text.rpartition(_FLAG)
    if first.partition("=")[0] == _FLAG:
        amount, objective = _first_word(text.removeprefix(_FLAG).removeprefix("="))
    elif flag and before[-1:].isspace() and len(after.split()) == 1:
        amount, objective = after.removeprefix("=").strip(), before.strip()
    elif first[-1].isalpha() and read_tokens(first):
        amount, objective = first, rest
    else:
        return text, None
    return objective, None if amount == _NO_BUDGET else checked_tokens(amount, "text")


def _first_word(text: str) -> tuple[str, str]:
    first, rest, *_ = [*text.split(None, 1), "", ""]
    return first, rest


def _is_one_figure(text: str) -> bool:
    return text[:1].isdigit() and len(text.split()) == 1


def _started(invocation: Invocation, what: str, goal: Goal, turn: Turn | None) -> Answer:
    if goal.token_budget is None:
        budget = "no token budget"
    else:
        budget = f"{show_tokens(goal.token_budget - goal.tokens)} tokens to spend"
    later = "" if turn else " It waits for the work that is under way."
    # On the page, the banner says all that and stays current.
    text = "" if invocation.from_page else f"{what}, with {budget}.{later}"
    return Answer(text, turn_id=turn.id if turn else None)


def _describe(goal: GoalData) -> str:
    why = f" {goal['pause']['message']}" if goal["pause"] else ""
    budget = f" of {show_tokens(goal['token_budget'])}" if goal["token_budget"] else ""
    spent = f"{show_tokens(goal['tokens'])}{budget} tokens"
    return f"The goal is {goal['status']}.{why} It has used {spent}."


GOAL = Command(
    "goal",
    "Keep working until an objective is met",
    _goal,
    arguments="[BUDGET] OBJECTIVE",
    choices=lambda agent: _CHOICES,
    on_start_page=True,
)
